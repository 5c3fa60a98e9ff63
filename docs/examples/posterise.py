"""A degradation that drops the lowest bits of each colour channel."""

import numpy as np

import fakeline


def degrade(image: np.ndarray, amount: float, random: np.random.Generator) -> np.ndarray:
    """H×W×3 uint8 RGB to the same."""
    return image >> int(amount) << int(amount)


DEGRADATION = fakeline.Degradation(degrade, unit="bits lost", lowest=0, highest=7)
