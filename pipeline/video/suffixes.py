"""Which files are taken for videos and images. Compare in lower case."""

from typing import Literal

VIDEO_SUFFIXES = frozenset(
    {".3gp", ".asf", ".avi", ".flv", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg"}
    | {".gif", ".h264", ".hevc", ".m2v", ".mts", ".mxf", ".ogv", ".ts", ".vob", ".webm", ".wmv", ".y4m"}
    | {".264", ".265", ".3g2", ".divx", ".dv", ".f4v", ".h265", ".ivf", ".m2t", ".nut", ".obu"}
    | {".apng", ".m1v", ".qt", ".rm", ".rmvb", ".wtv"}
)
IMAGE_SUFFIXES = frozenset(
    {".bmp", ".jfif", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"}
    | {".avif", ".heic", ".heif", ".hif", ".jp2", ".pgm", ".ppm"}
)


def kind_of(path: str) -> Literal["image", "video"]:
    return "image" if path.lower().endswith(tuple(IMAGE_SUFFIXES)) else "video"


def is_frame(path: str) -> bool:
    """Return whether a file is an image. Hidden files are not: macOS leaves some with the same suffix."""
    name = path.rpartition("/")[2]
    return not name.startswith(".") and kind_of(name) == "image"
