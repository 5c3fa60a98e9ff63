"""One module for each DVC stage. `jobs` lists a stage's work, and `run` does it."""
