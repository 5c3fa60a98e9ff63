"""A decoded frame that converts only the requested region to RGB."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, lru_cache

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, Interpolation

from ..core.errors import VideoError
from .limits import MOST_STRETCH, check_size

PLANAR = {f"yuv{j}{sampling}p" for j in ("", "j") for sampling in (420, 422, 444)}
# The weights of red and blue in luma, by FFmpeg's colour space number. Like FFmpeg, take BT.601 otherwise.
LUMA_WEIGHTS = {1: (0.2126, 0.0722), 4: (0.30, 0.11), 7: (0.212, 0.087), 9: (0.2627, 0.0593)}
BT601 = (0.299, 0.114)
UNSPECIFIED, BT2020, BT2020_CONSTANT = 2, 9, 10
CONVERTIBLE = {0, 1, UNSPECIFIED, 4, 5, 6, 7, BT2020}  # FFmpeg refuses to convert from other colour spaces
EXACT = Interpolation.BICUBIC | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT


def scaling(x: float, y: float) -> np.ndarray:
    """The 3×3 matrix that resizes an image. Coordinates count from the centre of the top left pixel."""
    return np.array([[x, 0, (x - 1) / 2], [0, y, (y - 1) / 2], [0, 0, 1]])


def shift(x: float, y: float) -> np.ndarray:
    return np.array([[1.0, 0, x], [0, 1, y], [0, 0, 1]])


def letterbox(width: int, height: int, size: tuple[int, int]) -> np.ndarray:
    """The matrix that fits a frame into `size`, centred and in proportion."""
    scale = min(size[0] / width, size[1] / height)
    return shift((size[0] - scale * width) // 2, (size[1] - scale * height) // 2) @ scaling(scale, scale)


@dataclass(frozen=True)
class Plane:
    pixels: np.ndarray
    to_display: np.ndarray


@dataclass(frozen=True)
class Picture:
    """A frame as a player shows it: upright, with square pixels, `width` by `height`."""

    width: int
    height: int
    planes: tuple[Plane, ...]
    to_rgb: np.ndarray | None = None  # 3×4, for YUV planes
    frame: av.VideoFrame | None = None  # the decoder's frame, if it is shown just as it is stored

    @classmethod
    def from_rgb(cls, image: np.ndarray) -> "Picture":
        return cls(image.shape[1], image.shape[0], (Plane(image, np.eye(3)),))

    @classmethod
    def from_frame(cls, frame: av.VideoFrame, pixel_aspect: Fraction | None = None) -> "Picture":
        to_display, width, height = _display_geometry(frame, float(pixel_aspect or 1))
        check_size(width, height)  # which a pixel aspect can stretch
        if not (min(width, height) and 1 / MOST_STRETCH <= (pixel_aspect or 1) <= MOST_STRETCH):
            raise VideoError("damaged", "its header gives the pixels an impossible shape")
        if frame.colorspace not in CONVERTIBLE:
            frame.colorspace = BT2020 if frame.colorspace == BT2020_CONSTANT else UNSPECIFIED
        if frame.format.name in PLANAR:
            full_range = frame.color_range == ColorRange.JPEG or "j" in frame.format.name
            to_rgb = _yuv_to_rgb(frame.colorspace, full_range)
            planes = []
            for plane in frame.planes:
                rows = np.frombuffer(memoryview(plane), np.uint8).reshape(plane.height, -1)
                subsampling = scaling(round(frame.width / plane.width), round(frame.height / plane.height))
                planes.append(Plane(rows[:, : plane.width], to_display @ subsampling))
        else:
            to_rgb = None
            planes = [Plane(_converted(frame), to_display)]
        if frame.interlaced_frame:
            planes = [_top_field(plane) for plane in planes]
        plain = not frame.interlaced_frame and np.array_equal(to_display, np.eye(3))
        return cls(width, height, tuple(planes), to_rgb, frame if plain else None)

    def turning(self, degrees: int) -> tuple[np.ndarray, int, int]:
        """Return the matrix that turns the picture clockwise, and the width and height that it then takes."""
        cos, sin = np.round([math.cos(math.radians(degrees)), math.sin(math.radians(degrees))], 12)
        return _about_centre(np.array([[cos, -sin], [sin, cos]]), self.width, self.height)

    def turned(self, degrees: int) -> "Picture":
        """Return the picture turned clockwise. No pixel is copied."""
        if not degrees:
            return self
        matrix, width, height = self.turning(degrees)
        planes = tuple(Plane(plane.pixels, matrix @ plane.to_display) for plane in self.planes)
        return Picture(width, height, planes, self.to_rgb)

    def warp(self, matrix: np.ndarray, size: tuple[int, int]) -> np.ndarray:
        """Warp the picture by a 3×3 `matrix`. Returns height×width×3 uint8 RGB, black outside the picture."""
        view = self._view(matrix, size, rough=False)
        left, top, right, bottom = _source_box(matrix, size)
        if min(left, top) < -0.5 or right > self.width - 0.5 or bottom > self.height - 0.5:
            whole = np.ones((self.height, self.width), np.uint8)
            view = cv2.copyTo(view, cv2.warpAffine(whole, matrix[:2], size, flags=cv2.INTER_NEAREST))
        return view

    def glance(self, matrix: np.ndarray, size: tuple[int, int]) -> np.ndarray:
        """Like `warp`, but for a face detector: cheaper filtering, and replicated edges instead of black."""
        return self._view(matrix, size, rough=True)

    def _view(self, matrix: np.ndarray, size: tuple[int, int], rough: bool) -> np.ndarray:
        planes = [_resample(plane, matrix @ plane.to_display, size, rough) for plane in self.planes]
        return planes[0] if self.to_rgb is None else cv2.transform(cv2.merge(planes), self.to_rgb)

    def rgb(self) -> np.ndarray:
        return self.warp(np.eye(3), (self.width, self.height))


def _converted(frame: av.VideoFrame) -> np.ndarray:
    try:
        return frame.to_ndarray(format="rgb24", interpolation=EXACT, threads=1)
    except MemoryError:
        raise
    except (av.FFmpegError, ValueError) as error:
        raise VideoError("unsupported", f"FFmpeg cannot convert its pixels, {frame.format.name}") from error


def _display_geometry(frame: av.VideoFrame, pixel_aspect: float) -> tuple[np.ndarray, int, int]:
    display = frame.side_data.get("DISPLAYMATRIX")
    return _geometry(frame.width, frame.height, pixel_aspect, b"" if display is None else bytes(display))


@lru_cache(maxsize=8)  # a video's frames all have the same
def _geometry(width: int, height: int, pixel_aspect: float, display: bytes) -> tuple[np.ndarray, int, int]:
    linear = np.diag([pixel_aspect, 1.0])
    if display:
        rotation = np.frombuffer(display, np.int32).reshape(3, 3)[:2, :2].T.astype(float)
        if np.linalg.det(rotation):
            linear = rotation / np.linalg.norm(rotation, axis=0) @ linear
    return _about_centre(linear, width, height)


def _about_centre(linear: np.ndarray, width: int, height: int) -> tuple[np.ndarray, int, int]:
    stored = np.array([width, height])
    shown = np.rint(np.abs(linear) @ stored)
    matrix = np.eye(3)
    matrix[:2, :2] = linear
    matrix[:2, 2] = (shown - 1) / 2 - linear @ (stored - 1) / 2
    return matrix, int(shown[0]), int(shown[1])


def _top_field(plane: Plane) -> Plane:
    """Keep one field of an interlaced frame. Both together show combing, a cue in the spectrum."""
    return Plane(plane.pixels[::2], plane.to_display @ np.diag([1.0, 2, 1]))


@cache
def _yuv_to_rgb(colorspace: int, full_range: bool) -> np.ndarray:
    red, blue = LUMA_WEIGHTS.get(colorspace, BT601)
    luma = np.array([red, 1 - red - blue, blue])
    from_rgb = np.stack([luma, ([0, 0, 1] - luma) / (2 - 2 * blue), ([1, 0, 0] - luma) / (2 - 2 * red)])
    span, zero = ([255, 255, 255], [0, 128, 128]) if full_range else ([219, 224, 224], [16, 128, 128])
    matrix = np.linalg.inv(from_rgb) * 255 / span
    return np.column_stack([matrix, -matrix @ zero])


def _source_box(matrix: np.ndarray, size: tuple[int, int]) -> tuple[float, float, float, float]:
    """The box around the source positions of a view's pixels."""
    return _box_of(matrix.astype(float).tobytes(), size)


@lru_cache(maxsize=32)  # two planes of a frame share theirs, and so do all searches of whole frames
def _box_of(matrix: bytes, size: tuple[int, int]) -> tuple[float, float, float, float]:
    (a, b, x), (c, d, y), _ = np.linalg.inv(np.frombuffer(matrix).reshape(3, 3)).tolist()
    corners = [(u, v) for u in (0, size[0] - 1) for v in (0, size[1] - 1)]
    xs, ys = [x + a * u + b * v for u, v in corners], [y + c * u + d * v for u, v in corners]
    return min(xs), min(ys), max(xs), max(ys)


def _resample(plane: Plane, matrix: np.ndarray, size: tuple[int, int], rough: bool) -> np.ndarray:
    """Warp one plane. Low-pass filter before shrinking, or aliasing would reveal the source's resolution."""
    shrink = [1 / math.hypot(*matrix[:2, axis]) for axis in (0, 1)]
    pad = 2 + 2 * max(shrink)
    x0, y0, x1, y1 = _source_box(matrix, size)
    height, width = plane.pixels.shape[:2]
    left, top = min(max(int(x0 - pad), 0), width - 1), min(max(int(y0 - pad), 0), height - 1)
    pixels = plane.pixels[top : max(int(y1 + pad), top + 1), left : max(int(x1 + pad), left + 1)]
    matrix = matrix @ shift(left, top)
    while min(shrink) >= (1.75 if rough else 2.5):  # halving is far cheaper than a wide blur
        pixels, matrix = cv2.pyrDown(pixels), matrix @ np.diag([2.0, 2, 1])
        shrink = [factor / 2 for factor in shrink]
    if max(shrink) > 1.1 and not rough:
        sigma_x, sigma_y = (0.5 * math.sqrt(max(factor**2 - 1, 0.01)) for factor in shrink)
        taps = [2 * math.ceil(1.7 * sigma) + 1 for sigma in (sigma_x, sigma_y)]  # OpenCV is quickest up to 5
        pixels = cv2.GaussianBlur(pixels, taps, sigmaX=sigma_x, sigmaY=sigma_y)
    return cv2.warpAffine(pixels, matrix[:2], size, borderMode=cv2.BORDER_REPLICATE)
