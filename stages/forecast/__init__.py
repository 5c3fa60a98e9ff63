"""Predicting what the next `dvc repro` will do, from each stage's `jobs()`."""
