"""Metrics of scores and detections, with their bootstrap intervals."""
