"""Telling whether a file lacks some of its pictures. FFmpeg does not report truncation."""

import math
import re
import struct
from collections.abc import Iterable
from pathlib import Path
from typing import cast

import av
from av.container import InputContainer
from av.video.stream import VideoStream

ASF_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")
TS_PACKET, TS_SPACINGS, TS_SYNC = 188, (188, 192, 204), 0x47
OVERHANG = 1  # seconds. Sound is stored beside its pictures, so if it goes on for longer, they had ended


def head_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(1024)


def declared_size(path: Path) -> int:
    """Return the size that an AVI, WMV or Matroska header gives the file, or else 0."""
    head = head_of(path)
    if head.startswith(b"RIFF"):
        (length,) = struct.unpack_from("<I", head, 4)
        return 0 if length == 0xFFFFFFFF else 8 + length  # all ones: written to a pipe, length unknown
    if (at := head.find(ASF_PROPERTIES)) >= 0:
        size, packets, packet_size, header = (
            int.from_bytes(head[start : start + width], "little")
            for start, width in ((at + 40, 8), (at + 56, 8), (at + 92, 4), (16, 8))
        )
        return min(size, header + 50 + packets * packet_size)  # the index after the packets is not needed
    segment = head.find(b"\x18\x53\x80\x67") + 4
    if head.startswith(b"\x1a\x45\xdf\xa3") and 4 <= segment < len(head):
        width = 9 - head[segment].bit_length()
        unknown = (1 << 7 * width) - 1
        length = int.from_bytes(head[segment : segment + width]) & unknown
        return 0 if length == unknown else segment + width + length
    return 0


def pictures_are_whole(stream: VideoStream, packets: Iterable[tuple[int, float, float]]) -> bool:
    """Return whether a file that is too short has lost only sound, its index or its tags.

    `packets` has the stream index, start and end in seconds of all the packets that are left.
    """
    count, first, end, latest = 0, math.inf, -math.inf, -math.inf
    for index, start, stop in packets:
        latest = max(latest, start)
        if index == stream.index:
            count, first, end = count + 1, min(first, start), max(end, stop)
    if not count:
        return False
    container, slack = cast(InputContainer, stream.container), (end - first) / count / 2  # half a frame
    if container.format.name == "avi":
        return bool(stream.frames) and end + slack >= stream.frames * float(stream.time_base or 0)
    if container.format.name.startswith("matroska"):
        if tag := re.fullmatch(r"(\d+):(\d+):(\d+\.\d+)", stream.metadata.get("DURATION", "")):
            return end + slack >= 3600 * int(tag[1]) + 60 * int(tag[2]) + float(tag[3])
        if container.duration and end + slack >= container.duration / av.time_base:
            return True
    return latest > end + OVERHANG


def ends_within_stream(path: Path, stream: VideoStream) -> bool:
    """Return whether an MPEG-TS file ends in the middle of one of this stream's transport packets."""
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - 2048, 0))
        tail = file.read()
    for spacing in TS_SPACINGS:
        for start in range(max(len(tail) - TS_PACKET + 1, 0), len(tail) - 2):
            identifier = int.from_bytes(tail[start + 1 : start + 3]) & 0x1FFF
            if identifier == stream.id and set(tail[start::-spacing]) == {TS_SYNC}:
                return True
    return False
