"""Opening a video file, and reading its packets without decoding them."""

import errno
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.stream import Disposition, Stream
from av.video.stream import VideoStream

from ..core.errors import VideoError
from ..core.guard import reset_stall_timer
from .limits import check_length, check_size
from .markers import marker_test
from .truncation import declared_size, ends_within_stream, head_of, pictures_are_whole

# Naming the containers keeps out playlists, which would open other files or URLs.
CONTAINERS = (
    "mov,matroska,avi,mpeg,mpegts,mpegvideo,h264,hevc,m4v,flv,asf,ogg,mxf,yuv4mpegpipe,gif,"
    "apng,av1,dv,h263,ivf,nut,obu,rm,vc1,vvc,wtv"
)
# The codes with which FFmpeg may mean that a file's content is bad, or is in a form that it lacks.
AMBIGUOUS = (errno.EPERM, errno.EIO, errno.EAGAIN, errno.ENOSYS, errno.ENOTSUP, errno.EINVAL, errno.ENOENT)
FFMPEG_MOST_BYTES = 2**31
THUMBNAIL = 200  # pixels, on the longer side
DEFAULT_BONUS = 5_000_000  # the pixels that the flag "default" is worth, as in the ffmpeg program
MARKER_BYTES = 7  # an end marker is no longer than this, and hardly any frame is as short
DEFAULT_RATE = Fraction(25)


@dataclass(frozen=True)
class Packets:
    container: str
    codec: str
    width: int
    height: int
    rate: Fraction
    count: int  # frames shown, assuming one per packet
    hidden: int  # packets that an edit list hides
    timestamps: list[int] | None  # in display order; None if the container's are unreliable


@contextmanager
def open_video(path: Path) -> Iterator[tuple[InputContainer, VideoStream]]:
    if not path.stat().st_size:
        raise VideoError("unreadable", "the file is empty")
    with _open(path) as container:
        try:
            stream = _main_stream(container, path)
            check_size(stream.codec_context.width, stream.codec_context.height)
            stream.codec_context.thread_count = 1  # videos run side by side, which scales better than threads
            yield container, stream
        except av.FFmpegError as error:
            _raise_if_passing(error, path)
            raise VideoError("damaged", f"decoding failed: {error.strerror}") from error


def _open(path: Path) -> InputContainer:
    try:
        return av.open(
            str(path.absolute()),
            container_options={"format_whitelist": CONTAINERS, "protocol_whitelist": "file"},
        )
    except av.FFmpegError as error:
        _raise_if_passing(error, path)
        raise _why_unreadable(path) from error


def _main_stream(container: InputContainer, path: Path) -> VideoStream:
    """Choose as the ffmpeg program does, but never a cover or a preview beside the video itself."""
    streams = [s for s in container.streams.video if not s.disposition & Disposition.attached_pic]
    if not streams:
        raise VideoError("unreadable", "the file has no video stream")
    if not (streams := [stream for stream in streams if stream.codec_context is not None]):
        raise VideoError("unreadable", "FFmpeg has no decoder for this video's codec")
    if len(streams) == 1:
        return streams[0]
    counts = Counter(index for index, _, _ in _times(path))
    most = max(counts[stream.index] for stream in streams)

    def merit(stream: VideoStream) -> tuple[bool, bool, int]:
        moving = counts[stream.index] > max(most / 10, 1) or counts[stream.index] == most
        bonus = DEFAULT_BONUS * bool(stream.disposition & Disposition.default)
        width, height = stream.codec_context.width, stream.codec_context.height
        return moving, max(width, height) > THUMBNAIL, width * height + bonus

    return max(streams, key=merit)


def _times(path: Path) -> Iterator[tuple[int, float, float]]:
    """Yield the stream index, start and end in seconds of every packet of pictures or sound."""
    with _open(path) as container:
        for packet in packets_of(container, *container.streams.video, *container.streams.audio):
            unit, start = float(packet.time_base or 0), packet.dts if packet.pts is None else packet.pts
            yield packet.stream_index, (start or 0) * unit, ((start or 0) + (packet.duration or 0)) * unit


def fraction_of(ratio: av.AVRational) -> Fraction | None:
    """Convert a ratio to a Fraction, or to None if the file leaves it unset."""
    return Fraction(ratio.numerator, ratio.denominator) if ratio else None


def _raise_if_passing(error: av.FFmpegError, path: Path) -> None:
    """Raise if the error comes from the system and may be temporary, and return if the file is at fault.

    FFmpeg reports some bad data as EPERM, EIO or EAGAIN, and some read errors as bad data. So the file is at
    fault only if it can be read to its end.
    """
    if isinstance(error, MemoryError):
        # A corrupt header can ask for more than FFmpeg ever allocates. This raises if memory really is short.
        np.empty(FFMPEG_MOST_BYTES, np.uint8)
    elif isinstance(error, OSError) and error.errno not in AMBIGUOUS:
        raise error
    with path.open("rb") as file:
        while file.read(2**22):
            reset_stall_timer()


def packets_of(container: InputContainer, *streams: Stream) -> Iterator[av.Packet]:
    """Yield the packets that hold data. An empty one, as for a repeated frame, would end decoding."""
    with suppress(IndexError):  # av may raise it after the last packet, if a stream appeared midway
        for packet in container.demux(*streams):
            reset_stall_timer()
            if packet.size:
                yield packet


def scan_packets(path: Path) -> Packets:
    """Read every packet and decode none. A file that lacks some of its pictures is refused."""
    with open_video(path) as (container, stream):
        size = path.stat().st_size
        check_length(len(stream.index_entries))
        indexed = max((entry.pos + entry.size for entry in stream.index_entries), default=0)
        promised = max(declared_size(path), indexed)
        if indexed > size or (promised > size and not pictures_are_whole(stream, _times(path))):
            raise VideoError("truncated", f"the file is cut short: it has {size:,} of {promised:,} bytes")
        shown, hidden, cut = [], 0, False
        is_marker = marker_test(stream)
        for packet in packets_of(container, stream):
            cut = packet.is_corrupt
            if is_marker(packet):
                continue
            if packet.is_discard:
                hidden += 1
            else:
                shown.append(packet.pts)
                check_length(len(shown))
        name = container.format.name.split(",")[0]
        if cut or (name == "mpegts" and ends_within_stream(path, stream)):
            raise VideoError("truncated", "the file is cut short: it ends in the middle of a frame")
        codec = stream.codec_context
        return Packets(
            container=name,
            codec=codec.name,
            width=codec.width,
            height=codec.height,
            rate=fraction_of(stream.guessed_rate) or DEFAULT_RATE,
            count=len(shown),
            hidden=hidden,
            timestamps=_display_order(shown, codec.has_b_frames) if name in ("mov", "matroska") else None,
        )


def count_packets(path: Path) -> int:
    """Count packets as `scan_packets` does, but from the index alone if that lists them all."""
    with open_video(path) as (container, stream):
        if container.format.name.startswith("mov"):
            check_length(len(stream.index_entries))
            sizes = [entry.size for entry in stream.index_entries if not entry.is_discard]
            if min(sizes, default=0) > MARKER_BYTES:
                return len(sizes)
    return scan_packets(path).count


def _display_order(timestamps: list[int | None], reordered: bool) -> list[int] | None:
    ordered = sorted({stamp for stamp in timestamps if stamp is not None})
    # With B-frames, stamps that only rise were made up by a muxer that did not know the display order.
    made_up = reordered and ordered == timestamps
    return ordered if len(ordered) == len(timestamps) and not made_up else None


def _why_unreadable(path: Path) -> VideoError:
    head = head_of(path)
    if head[4:8] == b"ftyp":
        return VideoError("truncated", "the MP4 index is missing or broken, as in an unfinished download")
    if head.lstrip().startswith(b"<"):
        return VideoError("unreadable", "the file is a web page, not a video; its download probably failed")
    return VideoError("unreadable", "the file is not in a known video format")
