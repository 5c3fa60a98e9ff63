"""Readers for datasets in their downloaded layouts. Each has one file that declares its DATASET."""
