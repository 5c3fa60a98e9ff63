"""HEIC photos. PyAV decodes their tiles, but cannot tell how they fit, so the boxes are read here."""

from collections.abc import Iterator
from dataclasses import dataclass

import av
import numpy as np

from ..core.errors import VideoError
from ..core.guard import reset_stall_timer
from .limits import IMAGE_BYTES, IMAGE_PIXELS, check_size
from .picture import Picture

DECODERS = {b"hvc1": ("hevc", b"hvcC"), b"avc1": ("h264", b"avcC")}  # and the box that has their header


@dataclass
class Cursor:
    """Reads big-endian fields in turn. Raises EOFError past the end."""

    data: bytes
    at: int = 0

    def take(self, length: int) -> bytes:
        self.at += length
        if length < 0 or self.at > len(self.data):
            raise EOFError
        return self.data[self.at - length : self.at]

    def number(self, length: int, signed: bool = False) -> int:
        return int.from_bytes(self.take(length), signed=signed)

    def version(self) -> int:
        return self.take(4)[0]

    def boxes(self) -> Iterator[tuple[bytes, bytes]]:
        while (start := self.at) < len(self.data):
            size, name = self.number(4), self.take(4)
            size = self.number(8) if size == 1 else size or len(self.data) - start
            yield name, self.take(start + size - self.at)


class Heif:
    def __init__(self, data: bytes) -> None:
        self.data = data
        meta = next((body for name, body in Cursor(data).boxes() if name == b"meta"), b"")
        self.meta = dict(Cursor(meta, 4).boxes())
        pitm = Cursor(self.meta[b"pitm"])
        self.primary = pitm.number(4 if pitm.version() else 2)
        self.kinds, self.extents = dict(self._kinds()), dict(self._extents())
        self.properties = dict(self._properties())

    def image(self) -> np.ndarray:
        """Return the main image as a viewer shows it, as H×W×3 uint8 RGB."""
        item = self.primary
        image = self._grid(item) if self.kinds[item] == b"grid" else self._tile(item)
        for name, body in self.properties[item]:
            if name == b"irot":
                image = np.rot90(image, body[0] & 3)
            elif name == b"imir":
                image = np.flip(image, body[0] & 1)
            elif name == b"clap":
                fields, (rows, columns) = Cursor(body), image.shape[:2]
                width, height, x, y = (fields.number(4, signed=True) / fields.number(4) for _ in range(4))
                left, top = max(int(x + (columns - width) / 2), 0), max(int(y + (rows - height) / 2), 0)
                image = image[top : top + round(height), left : left + round(width)]
        if not image.size:
            raise ValueError
        return np.ascontiguousarray(image)

    def _grid(self, item: int) -> np.ndarray:
        fields = Cursor(self._content(item), 1)
        flags, rows, columns = fields.number(1), fields.number(1) + 1, fields.number(1) + 1
        width, height = (fields.number(4 if flags & 1 else 2) for _ in range(2))
        check_size(width, height, IMAGE_PIXELS)
        image, tiles = np.empty((height, width, 3), np.uint8), self._tiles_of(item)
        shape = None
        for (row, column), part in zip(np.ndindex(rows, columns), tiles, strict=True):
            tile = self._tile(part)
            down, across, _ = shape = shape or tile.shape
            check_size(across * (columns - 1), down * (rows - 1), IMAGE_PIXELS)
            if tile.shape != shape or down * rows < height or across * columns < width:
                raise ValueError
            place = image[row * down : (row + 1) * down, column * across : (column + 1) * across]
            place[:] = tile[: place.shape[0], : place.shape[1]]
        return image

    def _tile(self, item: int) -> np.ndarray:
        reset_stall_timer()
        if (kind := self.kinds[item]) not in DECODERS:
            raise VideoError(
                "unsupported", f"it is a HEIF image of the kind {kind.decode('ascii', 'replace')!r}"
            )
        (codec, header), properties = DECODERS[kind], self.properties[item]
        size = Cursor(dict(properties)[b"ispe"], 4)
        width, height = size.number(4), size.number(4)
        check_size(width, height, IMAGE_PIXELS)
        decoder = av.CodecContext.create(codec, "r")
        assert isinstance(decoder, av.VideoCodecContext)
        decoder.extradata, decoder.thread_count = dict(properties)[header], 1
        decoder.options = {"max_pixels": str(IMAGE_PIXELS)}
        frame = [*decoder.decode(av.Packet(self._content(item))), *decoder.decode(None)][0]
        if frame.is_corrupt:
            raise ValueError
        for name, body in (*self.properties[self.primary], *properties):
            if name == b"colr" and body.startswith(b"nclx"):
                frame.colorspace, frame.color_range = body[9], 1 + (body[10] >> 7)
        return Picture.from_frame(frame).rgb()[:height, :width]

    def _content(self, item: int) -> bytes:
        inline, extents = self.extents[item]
        data = self.meta[b"idat"] if inline else self.data
        spans = [(start, length or len(data) - start) for start, length in extents]
        if sum(abs(length) for _, length in spans) > IMAGE_BYTES:
            raise ValueError
        return b"".join(Cursor(data, start).take(length) for start, length in spans)

    def _tiles_of(self, item: int) -> list[int]:
        references = Cursor(self.meta[b"iref"])
        width = 4 if references.version() else 2
        for name, body in references.boxes():
            fields = Cursor(body)
            if name == b"dimg" and fields.number(width) == item:
                return [fields.number(width) for _ in range(fields.number(2))]
        return []

    def _kinds(self) -> Iterator[tuple[int, bytes]]:
        entries = Cursor(self.meta[b"iinf"])
        entries.take(4 if entries.version() else 2)
        for _, body in entries.boxes():
            fields = Cursor(body)
            yield fields.number(4 if fields.version() > 2 else 2), fields.take(6)[2:]

    def _extents(self) -> Iterator[tuple[int, tuple[bool, list[tuple[int, int]]]]]:
        """Yield each item, whether it is stored in `meta`, and the starts and lengths of its bytes."""
        fields = Cursor(self.meta[b"iloc"])
        version = fields.version()
        (offset, length), (base, index) = (divmod(fields.number(1), 16) for _ in range(2))
        width = 4 if version > 1 else 2
        for _ in range(fields.number(width)):
            item, inline = fields.number(width), bool(version and fields.number(2) & 15)
            fields.take(2)
            start, extents = fields.number(base), []
            for _ in range(min(fields.number(2), 2**16 if offset + length else 1)):
                fields.take(index if version else 0)
                extents.append((start + fields.number(offset), fields.number(length)))
            yield item, (inline, extents)

    def _properties(self) -> Iterator[tuple[int, list[tuple[bytes, bytes]]]]:
        """Yield each item's properties, in the order in which they apply."""
        boxes = list(Cursor(self.meta[b"iprp"]).boxes())
        listed = list(Cursor(dict(boxes)[b"ipco"]).boxes())
        for fields in (Cursor(body) for name, body in boxes if name == b"ipma"):
            version, *_, flags = fields.take(4)
            width, mask = (2, 0x7FFF) if flags & 1 else (1, 0x7F)
            for _ in range(fields.number(4)):
                item = fields.number(4 if version else 2)
                places = [fields.number(width) & mask for _ in range(fields.number(1))]
                yield item, [listed[place - 1] for place in places if place]


def decode_heif(data: bytes) -> np.ndarray | None:
    """Return a HEIF file's main image as H×W×3 uint8 RGB, or None if it is malformed or cut short."""
    try:
        return Heif(data).image()
    except MemoryError:
        raise
    except (EOFError, LookupError, ValueError, ArithmeticError, av.FFmpegError):
        return None
