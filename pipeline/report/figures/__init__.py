"""The figures, drawn from stored scores, curves, probes and shards."""
