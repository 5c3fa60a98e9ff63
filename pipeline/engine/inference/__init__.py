"""Running a trained network, and measuring what that costs."""
