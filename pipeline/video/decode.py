"""The default decoder, PyAV, which skips the frames that no wanted frame depends on."""

from collections.abc import Generator, Iterator
from fractions import Fraction
from itertools import chain, count
from pathlib import Path

import av

from ..core.errors import VideoError
from .container import fraction_of, open_video, packets_of, scan_packets
from .limits import check_size
from .markers import marker_test
from .picture import Picture
from .selection import Selection

PROBATION = 4  # the first frames are always decoded, to check that they match the packets


class AvReader:
    """Reads a video with PyAV. `count` comes from the packets, and is exact once `pictures` is exhausted."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.packets = scan_packets(path)
        self.count = self.packets.count
        self.rate = self.packets.rate

    def pictures(self, selection: Selection) -> Iterator[tuple[int, Picture]]:
        """Yield each chosen frame with its number in display order."""
        proposed = selection.frames(self.packets.count)
        start: int | None = 0
        # Skipping was verified to be bit-exact for H.264 only.
        if self.packets.codec == "h264" and self.packets.timestamps:
            start = yield from self._by_timestamp(proposed, self.packets.timestamps)
        if start is not None:
            wanted = set(proposed) if selection.budget else range(0, 2**62, selection.stride)
            yield from self._by_counting(wanted, start)

    def _by_timestamp(
        self, proposed: list[int], timestamps: list[int]
    ) -> Generator[tuple[int, Picture], None, int | None]:
        """Yield the wanted frames by timestamp, skipping the others where possible.

        Returns None when done, or the frame number to resume from if the decoder contradicts the packets.
        """
        number_at = {stamp: number for number, stamp in enumerate(timestamps)}
        wanted = set(proposed)
        checked = sorted(
            {*wanted, *range(min(PROBATION, len(timestamps))), len(timestamps) - 1}, reverse=True
        )
        last = -1
        for frame, aspect in self._decode(needed={timestamps[number] for number in checked}):
            number = number_at.get(frame.pts, -1)  # type: ignore[arg-type]
            if not checked or not last < number <= checked[-1]:
                return last + 1
            if number == checked[-1]:
                checked.pop()
            last = number
            if number in wanted:
                yield number, Picture.from_frame(frame, aspect)
        return last + 1 if checked else None

    def _by_counting(self, wanted: set[int] | range, start: int) -> Iterator[tuple[int, Picture]]:
        numbers = count()
        for (frame, aspect), number in zip(self._decode(), numbers, strict=False):
            if number >= start and number in wanted:
                yield number, Picture.from_frame(frame, aspect)
        self.count = next(numbers)
        if not self.count:
            raise VideoError("unreadable", "no frame of the video can be decoded")

    def _decode(self, needed: set[int] | None = None) -> Iterator[tuple[av.VideoFrame, Fraction | None]]:
        """Yield frames with their pixel aspect.

        Given `needed` timestamps, skip other non-reference frames.
        """
        with open_video(self.path) as (container, stream):
            codec, started = stream.codec_context, False
            first_aspect = fraction_of(codec.sample_aspect_ratio)
            for packet in chain(packets_of(container, stream), [None]):  # None drains the decoder
                if needed is not None and packet is not None:
                    codec.skip_frame = "DEFAULT" if packet.pts in needed else "NONREF"
                try:
                    frames = codec.decode(packet)
                except av.InvalidDataError:
                    if started and not (packet and marker_test(stream)(packet)):
                        raise
                    continue  # a marker, or a recording that begins before its first keyframe
                for frame in frames:
                    if frame.is_corrupt:
                        raise VideoError("damaged", "a frame is damaged, or the file is cut short")
                    check_size(frame.width, frame.height)  # it may change midway
                    started = True
                    # The container's aspect overrides the codec's, unless that changes midway.
                    aspect = fraction_of(codec.sample_aspect_ratio)
                    yield frame, aspect if aspect != first_aspect else fraction_of(stream.sample_aspect_ratio)
