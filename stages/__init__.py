"""One module for each DVC stage. `run` does its work, and `jobs` lists that work where `status` needs it."""
