"""The benchmarks' videos, made from short face videos with the ffmpeg program and kept between runs."""

import subprocess
from collections.abc import Callable
from functools import cache
from itertools import cycle, product
from pathlib import Path

from joblib import Parallel, delayed

from fakeline.pipeline.core.errors import InputError
from fakeline.pipeline.core.files import atomic
from fakeline.pipeline.datasets.walk import walk
from fakeline.pipeline.video.selection import Selection
from fakeline.pipeline.video.source import Source
from fakeline.pipeline.video.suffixes import VIDEO_SUFFIXES

from .bench import Bench

SIZES = ((854, 480), (1280, 720), (1920, 1080))
PIXEL_FORMATS = ("yuv420p", "yuv444p")  # DFDC's and FaceForensics++'s
X264 = ("-c:v", "libx264", "-crf", "23")
X265 = ("-c:v", "libx265", "-x265-params", "log-level=error")
QUICKLY = ("-preset", "veryfast")


def headline_clips(bench: Bench) -> Path:
    """Thirty ten-second clips, from 480p to 1080p."""
    folder = bench.folder / "clips"
    if len(list(folder.glob("[!.]*.mp4"))) < 30:
        forms = zip(range(30), cycle(face_videos(bench)), cycle(product(SIZES, PIXEL_FORMATS)), strict=False)
        Parallel(-1, prefer="threads")(
            delayed(_encode)(
                folder / f"{n:02}-{size[1]}p-{pixels}.mp4", [video], _fit(size, pixels), 300, *X264
            )
            for n, video, (size, pixels) in forms
        )
    return folder


def other_clips(bench: Bench) -> dict[str, Path]:
    """Folders of the kinds of video that the headline lacks."""
    faces, clips = face_videos(bench)[::-1], sorted(headline_clips(bench).glob("*.mp4"))
    side_by_side = (
        "".join(f"[{n}]scale=-2:720,crop=426:720,setsar=1[v{n}];" for n in range(3)) + "[v0][v1][v2]hstack=3"
    )
    shots = "".join(f"[{n}]trim=end_frame=25,scale=-2:720,crop=720:720,setsar=1[v{n}];" for n in range(4))
    pairs: dict[str, Callable[[Path, int], None]] = {
        "4K": lambda path, n: _encode(path, [faces[n]], _fit((3840, 2160)), 150, *X264, *QUICKLY),
        "HEVC, 1080p": lambda path, n: _encode(path, [faces[n]], _fit(SIZES[2]), 300, *X265, *QUICKLY),
        "MPEG-4, 720p": lambda path, n: _encode(
            path, [faces[n]], _fit(SIZES[1]), 900, "-c:v", "mpeg4", "-q:v", "4"
        ),
        "Three faces, 720p": lambda path, n: _encode(
            path, faces[n : n + 3], f"{side_by_side},{_fit(SIZES[1])}", 600, *X264, *QUICKLY
        ),
        "A cut every 25 frames, 720p": lambda path, n: _encode(
            path, faces[n::3][:4], f"{shots}[v0][v1][v2][v3]concat=4,{_fit(SIZES[1])}", 600, *X264, *QUICKLY
        ),
        "No face, 1080p": lambda path, n: _encode(
            path, [faces[n]], f"crop=iw/5:ih/5:0:0,{_fit(SIZES[2])}", 300, *X264, *QUICKLY
        ),
    }
    folders = {name: bench.folder / f"input-{number}" for number, name in enumerate(pairs)}
    for name, make in pairs.items():
        Parallel(2, prefer="threads")(delayed(make)(folders[name] / f"{n}.mp4", n) for n in range(2))

    folders["One video of 5 minutes, 480p"] = _looped(bench, clips[0], 30)
    folders["2,000 videos of 10 frames, 360p"] = _short_clips(bench, 2000)
    return folders


def tenfold_clips(bench: Bench) -> dict[str, list[Path]]:
    """Pairs of folders, the second with ten times the work of the first."""
    clip = min(headline_clips(bench).glob("*1080p-yuv420p.mp4"))
    return {
        "One 1080p video of 100 s": [_looped(bench, clip, times) for times in (1, 10)],
        "2,000 videos of 10 frames": [_short_clips(bench, count) for count in (200, 2000)],
    }


def _looped(bench: Bench, clip: Path, times: int) -> Path:
    folder = bench.folder / f"{clip.stem}-{times}"
    _ffmpeg(folder / "0.mp4", "-stream_loop", times - 1, "-i", clip, "-c", "copy")
    return folder


def _short_clips(bench: Bench, count: int) -> Path:
    first = bench.folder / f"short-{count}" / "0.mp4"
    _encode(first, face_videos(bench)[-1:], _fit((640, 360)), 10, *X264)
    for number in range(1, count):  # a box of padding gives each its own content
        first.with_stem(str(number)).write_bytes(first.read_bytes() + b"\0\0\0\x0cfree" + number.to_bytes(4))
    return first.parent


def some_of(bench: Bench, name: str, clips: slice) -> Path:
    """A folder of some of the headline's clips."""
    (folder := bench.folder / name).mkdir(exist_ok=True)
    for clip in sorted(headline_clips(bench).glob("*.mp4"))[clips]:
        if not (folder / clip.name).exists():
            (folder / clip.name).hardlink_to(clip)
    return folder


@cache
def face_videos(bench: Bench) -> list[Path]:
    """The given videos that begin with exactly one face."""
    found = []
    for name in sorted(walk(bench.videos)) if bench.videos.is_dir() else []:
        if Path(name).suffix.lower() in VIDEO_SUFFIXES:
            _, picture = next(Source(bench.videos / name).open().pictures(Selection()))
            if sum(face.score > 0.95 for face in bench.detector.load().detect(picture.rgb())) == 1:
                found.append(bench.videos / name)
    if len(found) < 11:
        raise InputError(
            f"--videos is {bench.videos}, which has {len(found)} videos of one face. It needs 11."
        )
    return found


def _fit(size: tuple[int, int], pixels: str = "yuv420p") -> str:
    """Loop and enlarge. Grain restores a camera's bit rate, which enlarging would lower."""
    width, height = size
    return (
        f"loop=-1:300,setpts=N/30/TB,scale={width}:{height}:force_original_aspect_ratio=decrease:"
        f"force_divisible_by=2,pad={width}:{height}:-1:-1:gray,setsar=1,format={pixels},noise=c0s=4:c0f=t"
    )


def _encode(target: Path, sources: list[Path], filters: str, frames: int, *codec: str) -> None:
    inputs = [argument for source in sources for argument in ("-i", source)]
    _ffmpeg(target, *inputs, "-an", "-filter_complex", filters, "-r", "30", "-frames:v", frames, *codec)


def _ffmpeg(target: Path, *arguments: object) -> None:
    if not target.exists():
        with atomic(target) as temporary:
            command = ["ffmpeg", "-nostdin", "-v", "error", *map(str, arguments), str(temporary)]
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
