"""What the next `dvc repro` will do, found by asking each stage for its `jobs`."""
