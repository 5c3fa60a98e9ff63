"""Planned runs, carried out: found in the store or trained, then scored, on every device that is there."""
