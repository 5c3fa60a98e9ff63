"""The optional decoder, decord. Videos that it would read wrongly are refused."""

from collections.abc import Iterator
from pathlib import Path

import decord

from ..core.errors import VideoError
from ..core.guard import reset_stall_timer
from .decode import AvReader
from .picture import Picture
from .selection import Selection


class DecordReader:
    def __init__(self, path: Path) -> None:
        probe = AvReader(path)
        # Also decodes the last frame, since decord hides damage.
        [(_, first)] = probe.pictures(Selection(budget=1))
        if probe.packets.container == "mpegts":
            raise _refusal("loses its place in MPEG-TS")
        if probe.packets.hidden:
            raise _refusal("shows the frames that an edit list hides")
        if first.frame is None:
            raise _refusal("does not follow rotation, pixel aspect or interlacing")
        if first.frame.format.components[0].bits > 8:
            raise _refusal("shifts the colours of video with more than 8 bits")
        try:
            with path.open("rb") as file:
                self.video = decord.VideoReader(file, num_threads=1)
        except (decord.DECORDError, RuntimeError) as error:
            raise _refusal(f"cannot open this {probe.packets.container} file") from error
        self.count = len(self.video)
        self.rate = probe.rate
        self.started = False
        if self.count != probe.count:
            raise _refusal(f"counts {self.count} frames where there are {probe.count}")

    def pictures(self, selection: Selection) -> Iterator[tuple[int, Picture]]:
        wanted = set(selection.frames(self.count))
        if self.started:  # a second pass
            self.video.seek(0)
        self.started = True
        for number in range(self.count):
            reset_stall_timer()
            try:
                image = self.video.next()  # its `skip_frames` seeks, and with B-frames lands on wrong ones
            except (decord.DECORDError, StopIteration) as error:
                raise _refusal(f"fails at frame {number}") from error
            if number in wanted:
                yield number, Picture.from_rgb(image.asnumpy())


def _refusal(fault: str) -> VideoError:
    return VideoError("unsupported", f"decord {fault}; use the decoder av")
