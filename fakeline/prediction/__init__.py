"""Scoring new videos and images with a trained detector."""
