"""Power spectra of crops, in decibels on one scale, so that qualities can be compared."""

import cv2
import numpy as np

SHOWN = (-20, 50)  # dB; rounding to 8 bits alone leaves about -14


def power(image: np.ndarray) -> np.ndarray:
    """Return the power spectrum of a square H×W×3 uint8 RGB image's luma, with zero frequency centred.

    A Hann window keeps the image's edges from drawing a cross. The scale is such that white noise has its
    variance at every frequency.
    """
    luma = cv2.cvtColor(image.astype(np.float32), cv2.COLOR_RGB2GRAY)
    window = np.outer(*[np.hanning(len(luma))] * 2)
    return np.abs(np.fft.fftshift(np.fft.fft2((luma - luma.mean()) * window))) ** 2 / (window**2).sum()


def picture(image: np.ndarray) -> np.ndarray:
    levels = np.interp(_decibels(power(image)), SHOWN, (0, 255)).astype(np.uint8)
    return cv2.cvtColor(cv2.applyColorMap(levels, cv2.COLORMAP_MAGMA), cv2.COLOR_BGR2RGB)


def radial(image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return frequencies in cycles per pixel, up to 0.5, and the mean power on each one's ring in dB."""
    size = len(image)
    ring = np.hypot(*(np.indices((size, size)) - size // 2)).round().astype(int).ravel()
    rings = np.arange(1, size // 2 + 1)
    return rings / size, _decibels((np.bincount(ring, power(image).ravel()) / np.bincount(ring))[rings])


def _decibels(values: np.ndarray) -> np.ndarray:
    return 10 * np.log10(values + 1e-6)
