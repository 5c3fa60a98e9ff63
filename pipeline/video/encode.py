"""Writing videos."""

from collections.abc import Iterable, Mapping
from fractions import Fraction
from itertools import chain
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from .picture import EXACT, Picture, letterbox


def write_video(
    path: Path,
    pictures: Iterable[Picture | np.ndarray],
    rate: Fraction | int,
    *,
    codec: str = "libx264",
    pixel_format: str = "yuv420p",
    options: Mapping[str, str],
) -> None:
    """Encode pictures or H×W×3 uint8 RGB arrays, one frame each, at the size of the first."""
    rest = (item if isinstance(item, Picture) else Picture.from_rgb(item) for item in pictures)
    first = next(rest)
    size = (first.width, first.height)
    rate = Fraction(rate).limit_denominator(1001)
    if codec == "libx264":  # its AVX-512 code otherwise writes other bytes each time
        options = {**options, "x264-params": "cpu-independent=1"}
    reformatter = VideoReformatter()
    with av.open(str(path.absolute()), "w") as container:
        stream = container.add_stream(codec, rate=rate, options=dict(options))
        assert isinstance(stream, av.VideoStream)
        encoder = stream.codec_context
        encoder.width, encoder.height = size
        encoder.pix_fmt = pixel_format
        encoder.thread_count = 1  # the number of threads would change the bytes
        for number, picture in enumerate(chain([first], rest)):
            frame = _stored_frame(picture, size)
            is_yuv = frame.format.name.startswith("yuv")
            frame = reformatter.reformat(
                frame,
                format=pixel_format,
                dst_colorspace=None if is_yuv else Colorspace.ITU601,
                dst_color_range=ColorRange.MPEG,
                interpolation=EXACT,
                threads=1,
            )
            if not number:
                encoder.colorspace, encoder.color_range = frame.colorspace, ColorRange.MPEG
            frame.pts, frame.time_base = number, 1 / rate
            frame.pict_type = av.video.frame.PictureType.NONE  # or the encoder would copy the source's types
            container.mux(stream.encode(frame))
        container.mux(stream.encode())


def write_like_ffpp(
    path: Path, pictures: Iterable[Picture | np.ndarray], rate: Fraction | int, crf: int
) -> None:
    """Compress whole frames as FaceForensics++ made c23 and c40: x264, medium, 4:4:4, 250-frame GOP."""
    options = {"crf": str(crf), "preset": "medium", "g": "250"}
    write_video(path, pictures, rate, pixel_format="yuv444p", options=options)


def _stored_frame(picture: Picture, size: tuple[int, int]) -> av.VideoFrame:
    if picture.frame is not None and (picture.width, picture.height) == size:
        return picture.frame
    image = picture.warp(letterbox(picture.width, picture.height, size), size)
    return av.VideoFrame.from_ndarray(image, format="rgb24")
