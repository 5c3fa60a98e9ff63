"""Choosing devices, sharing them between runs, and making a network fast on them."""
