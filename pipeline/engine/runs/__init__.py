"""Planned runs: finding them in the store, training them and scoring them."""
