"""Telling packets that hold no picture, such as end markers, captions and filler, from frames."""

import re
from collections.abc import Callable, Iterator

import av
from av.video.stream import VideoStream

START_CODE = re.compile(b"\0\0\1(.)", re.DOTALL)
# By codec, the first bytes of the units that are known to hold no picture. Any other may be a damaged frame.
MARKERS = {
    "h264": {byte for byte in range(128) if 6 <= byte & 31 <= 13},
    "hevc": {byte for byte in range(128) if 32 <= byte >> 1 <= 40},
    "mpeg4": {*range(0x30), 0xB0, 0xB1, 0xB2, 0xB3, 0xB5},
    "mpeg1video": {0xB2, 0xB3, 0xB5, 0xB7, 0xB8},
    "mpeg2video": {0xB2, 0xB3, 0xB5, 0xB7, 0xB8},
}
LENGTH_AT = {"h264": 4, "hevc": 21}  # where the codec's header gives the width of the units' lengths


def marker_test(stream: VideoStream) -> Callable[[av.Packet], bool]:
    """Return a function that tells whether a packet of this stream is intact and holds no picture."""
    codec, header = stream.codec_context.name, stream.codec_context.extradata or b""
    markers, at = MARKERS.get(codec), LENGTH_AT.get(codec, len(header))
    width = header[at] % 4 + 1 if at < len(header) and header[0] == 1 else 0

    def is_marker(packet: av.Packet) -> bool:
        if markers is None:
            return False
        found = False
        for first_byte in _units(memoryview(packet), width):
            if not (found := first_byte in markers):
                break
        return found

    return is_marker


def _units(data: memoryview, width: int) -> Iterator[int]:
    """Yield each unit's first byte, or -1 if it is malformed. Without a `width`, start codes part them."""
    if not width:
        yield from (match[1][0] for match in START_CODE.finditer(data))
        return
    at = 0
    while at < len(data):
        start = at + width
        at = start + int.from_bytes(data[at:start])
        yield data[start] if start < at <= len(data) else -1
