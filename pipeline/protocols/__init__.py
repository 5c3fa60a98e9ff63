"""One file for each paper or benchmark, with its data, sampling, recipes and tables."""
