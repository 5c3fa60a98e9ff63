"""Reading datasets where they lie, as they were downloaded. Each has one file that declares its DATASET."""
