"""From videos to aligned crops: the work that the stages and `fakeline extract` share."""
