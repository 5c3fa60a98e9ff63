"""What the stages share: their plan, workers and devices."""
