"""The built-in kinds of image degradation, and what an `amount` means for each."""

from typing import NamedTuple


class Scale(NamedTuple):
    unit: str
    lowest: float
    highest: float


KINDS = {
    "jpeg": Scale("JPEG quality", 1, 100),
    "blur": Scale("Gaussian standard deviation in pixels", 0, 32),
    "noise": Scale("Gaussian standard deviation in grey levels of 255", 0, 255),
    "downscale": Scale("factor by which the image shrinks before it is enlarged again", 1, 32),
    "exposure": Scale("stops of light, negative for darker", -8, 8),
}
