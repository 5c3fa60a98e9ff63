"""The range of each built-in degradation's `amount`. Training's augmentation has the same ranges."""

RANGES = {"jpeg": (1, 100), "blur": (0, 32), "noise": (0, 255), "downscale": (1, 32), "exposure": (-8, 8)}
