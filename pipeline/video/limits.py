"""Limits on the size of inputs. All are far above real datasets; docs/reliability.md lists them."""

from ..core.errors import VideoError

SIDE = 16_384
VIDEO_PIXELS = 8192 * 8192
IMAGE_PIXELS = 2 * VIDEO_PIXELS
MOST_STRETCH = 16  # the most extreme pixel aspect ratio, in either direction
FRAMES = 1_000_000
IMAGE_BYTES = 512 * 2**20


def check_size(width: int, height: int, pixels: int = VIDEO_PIXELS) -> None:
    if max(width, height) > SIDE or width * height > pixels:
        raise VideoError(
            "too_large",
            f"its frame is {width:,}×{height:,} pixels; the limit is {SIDE:,} a side and {pixels:,} in all",
        )


def check_length(frames: int) -> None:
    if frames > FRAMES:
        raise VideoError("too_large", f"it has more than the limit of {FRAMES:,} frames")
