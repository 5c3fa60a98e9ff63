"""Every table and figure, as a declaration of runs, test sets and metrics."""
