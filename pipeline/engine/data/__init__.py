"""From stored rows to augmented batches."""
