"""The similarity transform from five landmarks to the ArcFace template."""

import numpy as np

ARCFACE = np.array([[38.29, 51.70], [73.53, 51.50], [56.03, 71.74], [41.55, 92.37], [70.73, 92.20]]) / 112


def template(size: int, margin: float) -> np.ndarray:
    """Where the landmarks belong in a square crop that shows `margin` times the template's width."""
    return ((ARCFACE - 0.5) / margin + 0.5) * size - 0.5


def fit_similarity(points: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """The 3×3 rotation, scale and shift that takes N×2 `points` nearest to `targets`, in least squares."""
    z, w = points @ [1, 1j], targets @ [1, 1j]
    centred = z - z.mean()
    factor = np.vdot(centred, w) / np.vdot(centred, centred)
    offset = w.mean() - factor * z.mean()
    return np.array(
        [[factor.real, -factor.imag, offset.real], [factor.imag, factor.real, offset.imag], [0, 0, 1]]
    )


def tilt(landmarks: np.ndarray) -> np.ndarray:
    """The degrees by which aligning would turn each face of ...×5×2 `landmarks`."""
    points = landmarks @ [1, 1j]
    return np.angle((points - points.mean(-1, keepdims=True)).conj() @ (ARCFACE @ [1, 1j]), deg=True)
