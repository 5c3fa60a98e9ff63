"""What `inspect` shows of each stage. Only the requested stage's module is imported."""
