"""Opening a video file, and what its packets say before anything is decoded."""

import errno
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Disposition
from av.video.stream import VideoStream

from ..errors import VideoError
from ..guard import alive
from .limits import check_length, check_size

# Naming the containers keeps out playlists, which would open other files or URLs.
CONTAINERS = "mov,matroska,avi,mpeg,mpegts,mpegvideo,h264,hevc,m4v,flv,asf,ogg,mxf,yuv4mpegpipe,gif"
ASF_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")
DEFAULT_RATE = Fraction(25)


@dataclass(frozen=True)
class Packets:
    container: str
    codec: str
    width: int
    height: int
    rate: Fraction
    count: int  # of the frames that are shown, if each packet holds one
    hidden: int  # packets that an edit list hides
    timestamps: list[int] | None  # in display order; None unless the container can be believed


@contextmanager
def open_video(path: Path) -> Iterator[tuple[InputContainer, VideoStream]]:
    if not path.stat().st_size:
        raise VideoError("unreadable", "the file is empty")
    try:
        container = av.open(
            str(path.absolute()),
            container_options={"format_whitelist": CONTAINERS, "protocol_whitelist": "file"},
        )
    except av.FFmpegError as error:
        _raise_if_passing(error, path)
        raise _why_unreadable(path) from error
    with container:
        streams = [s for s in container.streams.video if not s.disposition & Disposition.attached_pic]
        if not streams:
            raise VideoError("unreadable", "the file has no video stream")
        if (codec := streams[0].codec_context) is None:
            raise VideoError("unreadable", "FFmpeg has no decoder for this video's codec")
        check_size(codec.width, codec.height)
        codec.thread_count = 1  # videos run side by side, which scales better than threads
        try:
            yield container, streams[0]
        except av.FFmpegError as error:
            _raise_if_passing(error, path)
            raise VideoError("damaged", f"decoding failed: {error.strerror}") from error


def fraction_of(ratio: av.AVRational) -> Fraction | None:
    """None for a ratio that the file leaves unset."""
    return Fraction(ratio.numerator, ratio.denominator) if ratio else None


def _raise_if_passing(error: av.FFmpegError, path: Path) -> None:
    """FFmpeg reports some bad data as EPERM, EIO or EAGAIN, and some read errors as bad data.

    So the file is to blame only if it can be read to its end.
    """
    ambiguous = error.errno in (errno.EPERM, errno.EIO, errno.EAGAIN)
    if isinstance(error, OSError | MemoryError) and not ambiguous:
        raise error
    with path.open("rb") as file:
        while file.read(2**22):
            alive()


def packets_of(container: InputContainer, stream: VideoStream) -> Iterator[av.Packet]:
    """The packets that hold data. An empty one, as for a repeated frame, would end the decoder."""
    with suppress(IndexError):  # av may raise it after the last packet, if a stream appeared midway
        for packet in container.demux(stream):
            alive()
            if packet.size:
                yield packet


def scan_packets(path: Path) -> Packets:
    """Read every packet and decode none. A file that is cut short is refused."""
    with open_video(path) as (container, stream):
        size = path.stat().st_size
        check_length(len(stream.index_entries))
        promised = max(_declared_size(path), *(entry.pos + entry.size for entry in stream.index_entries), 0)
        if promised > size:
            raise VideoError("truncated", f"the file is cut short: it has {size:,} of {promised:,} bytes")
        shown, hidden, cut = [], 0, False
        for packet in packets_of(container, stream):
            cut = packet.is_corrupt
            if packet.is_discard:
                hidden += 1
            else:
                shown.append(packet.pts)
                check_length(len(shown))
        name = container.format.name.split(",")[0]
        if cut or (name == "mpegts" and all(size % packet_size for packet_size in (188, 192, 204))):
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
    """As `scan_packets` counts them, but from the index alone where that lists every packet."""
    with open_video(path) as (container, stream):
        if container.format.name.startswith("mov"):
            check_length(len(stream.index_entries))
            return sum(not entry.is_discard for entry in stream.index_entries)
    return scan_packets(path).count


def _display_order(timestamps: list[int | None], reordered: bool) -> list[int] | None:
    ordered = sorted({stamp for stamp in timestamps if stamp is not None})
    # With B-frames, stamps that only rise were made up by a muxer that did not know the display order.
    made_up = reordered and ordered == timestamps
    return ordered if len(ordered) == len(timestamps) and not made_up else None


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(1024)


def _declared_size(path: Path) -> int:
    """The length that an AVI, WMV or Matroska file gives for itself, else 0. FFmpeg reads cut ones."""
    head = _head(path)
    if head.startswith(b"RIFF"):
        (length,) = struct.unpack_from("<I", head, 4)
        return 0 if length == 0xFFFFFFFF else 8 + length  # all ones: written to a pipe, length unknown
    if (properties := head.find(ASF_PROPERTIES)) >= 0:
        return int.from_bytes(head[properties + 40 : properties + 48], "little")
    segment = head.find(b"\x18\x53\x80\x67") + 4
    if head.startswith(b"\x1a\x45\xdf\xa3") and 4 <= segment < len(head):
        width = 9 - head[segment].bit_length()
        unknown = (1 << 7 * width) - 1
        length = int.from_bytes(head[segment : segment + width]) & unknown
        return 0 if length == unknown else segment + width + length
    return 0


def _why_unreadable(path: Path) -> VideoError:
    head = _head(path)
    if head[4:8] == b"ftyp":
        return VideoError("truncated", "the MP4 index is missing or broken, as in an unfinished download")
    if head.lstrip().startswith(b"<"):
        return VideoError("unreadable", "the file is a web page, not a video; its download probably failed")
    return VideoError("unreadable", "the file is not in a known video format")
