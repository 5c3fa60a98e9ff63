"""Loading stored images into batches, and augmenting them."""
