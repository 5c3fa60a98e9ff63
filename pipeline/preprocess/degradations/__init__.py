"""Ways to make a video or an image worse, for stored variants, augmentation and robustness tests."""
