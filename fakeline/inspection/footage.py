"""Decoding a few frames of videos in worker processes, since the videos to inspect are often broken."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fakeline.pipeline.core.errors import VideoError
from fakeline.pipeline.core.guard import stall_timer_paused
from fakeline.pipeline.core.workers import Pool, WorkerFailure
from fakeline.pipeline.datasets.sequences import read_archive, read_folder
from fakeline.pipeline.video.picture import scaling
from fakeline.pipeline.video.selection import Selection
from fakeline.pipeline.video.source import Source
from fakeline.pipeline.video.suffixes import kind_of

STALL_SECONDS = 20


class FrameRequest(NamedTuple):
    path: Path
    member: str
    frames: Sequence[int] | int  # frame numbers, or how many to spread over the video
    longest: int  # the images' longer side, in pixels
    sha256: str = ""  # of the file that the stages saw


class Still(NamedTuple):
    image: np.ndarray  # H×W×3 uint8 RGB
    scale: float  # from the frame's pixels to the image's


class Footage(NamedTuple):
    stills: dict[int, Still]  # by frame; those before a fault are kept
    fault: str = ""


@dataclass(frozen=True)
class Exactly(Selection):
    budget: int | None = 1  # with any budget set, readers take the frame numbers from `frames()`
    numbers: tuple[int, ...] = ()

    def frames(self, count: int) -> list[int]:
        return [number for number in self.numbers if number < count]


def fetch(requests: Sequence[FrameRequest], jobs: int) -> list[Footage]:
    with Pool(jobs, STALL_SECONDS) as pool:
        done = dict(pool.run([partial(decode, request) for request in requests]))
    return [
        Footage({}, got.reason) if isinstance(got, WorkerFailure) else got for _, got in sorted(done.items())
    ]


def decode(request: FrameRequest) -> Footage:
    stills: dict[int, Still] = {}
    try:
        kind = "sequence" if request.path.is_dir() else kind_of(request.path.name)
        if _has_changed(request):
            return Footage({}, "the file has changed since this stage read it")
        reader = Source(request.path, kind, request.member).open()
        frames = request.frames
        wanted = Selection(budget=frames).frames(reader.count) if isinstance(frames, int) else sorted(frames)
        for number, picture in reader.pictures(Exactly(numbers=tuple(wanted))):
            scale = request.longest / max(picture.width, picture.height)
            size = max(round(picture.width * scale), 1), max(round(picture.height * scale), 1)
            stills[number] = Still(picture.warp(scaling(scale, scale), size), scale)
            if number == wanted[-1]:
                break
    except VideoError as error:
        return Footage(stills, error.reason)
    except OSError as error:
        return Footage(stills, f"the file cannot be opened: {error.strerror}")
    except Exception as error:  # an untrusted file can fail in any way
        return Footage(stills, f"{type(error).__name__}: {error}")
    return Footage(stills)


def _has_changed(request: FrameRequest) -> bool:
    with stall_timer_paused():
        if request.sha256 and request.member:
            return read_archive(request.path)[0].get(request.member, [""])[0] != request.sha256
        if request.sha256 and request.path.is_dir():
            return read_folder(request.path)[0] != request.sha256
        return request.path.is_file() and Source(request.path).differs_from(request.sha256)
