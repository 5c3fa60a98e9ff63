"""`fakeline extract` and re-encoding, beside their peers."""

import sys
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from shutil import which
from statistics import median

import numpy as np
from joblib import Parallel, delayed

from fakeline.pipeline.faces.choice import DetectorChoice
from fakeline.pipeline.faces.detection import Face
from fakeline.pipeline.faces.tracking import START_SCORE
from fakeline.pipeline.shards.columns import LANDMARKS
from fakeline.pipeline.shards.index import ShardIndex
from fakeline.pipeline.video.selection import Selection
from fakeline.pipeline.video.source import Source

from .bench import Bench, Row, Timing, race, timed, verdict
from .clips import headline_clips, other_clips, some_of, tenfold_clips

PEERS = {  # with how many times as fast we mean to be
    "dlib": ("DeepfakeBench's recipe", 10),
    "mtcnn": ("batched MTCNN at half size", 4),
    "careful": ("a careful OpenCV and RetinaFace script", 2),
    "decord": ("the same on decord", 2),
    "onnx": ("the same with our ONNX detector", 0),
}
CHECKED_VIDEOS = 30
RECODE = """
import sys
from pathlib import Path
from fakeline.pipeline.preprocess.crop import CropJob, CropSettings
from fakeline.pipeline.faces.choice import DetectorChoice
from fakeline.pipeline.shards.store import CropStore
from fakeline.pipeline.video.selection import Selection
from fakeline.pipeline.video.source import Source
from fakeline.pipeline.core.workers import Pool

source, out, *weights = map(Path, sys.argv[1:])
settings = CropSettings(Selection(5), DetectorChoice("retinaface", *weights))
jobs = [CropJob(path.stem, path.stat().st_size, Source(path), settings, 40) for path in source.glob("*.mp4")]
with Pool() as pool:
    videos, _ = CropStore(out).complete(jobs, "Compressing", pool)
assert (videos["status"] == "ok").all()
"""


def headline(bench: Bench) -> Iterator[Row]:
    clips, work = headline_clips(bench), "30 clips, 480p to 1080p, stride 5"
    runs, decodings = zip(
        *((_ours(bench, clips, 5), _peer(bench, "decode", clips, 5)) for _ in range(3)), strict=True
    )
    ours = median(timing.seconds for timing, _ in runs)
    spread = ", ".join(f"{timing.seconds:.1f}" for timing, _ in runs)
    yield Row(work, f"{ours:.1f} s", note=f"median of {spread}; {_quality(bench, clips, 5, *runs[0])}")
    decoding = median(seconds for seconds, _ in decodings)
    result = f"{ours / decoding:.2f}× its time" + verdict("at most 2×", ours <= 2 * decoding)
    yield Row("", f"{ours:.1f} s", "decoding every frame", f"{decoding:.1f} s", result)
    on_gpu = verdict("at most 1.5×", ours <= 1.5 * decoding)[2:] if which("nvidia-smi") else "not measured"
    yield Row("", "", "the same, on a GPU machine's cores", result=on_gpu)
    for name, (title, target) in PEERS.items():
        if name in ("dlib", "decord") and not find_spec(name):
            yield Row("", "", title, f"not measured: needs {name}")
        elif name == "dlib" and not bench.landmarks.exists():
            yield Row("", "", title, "not measured: needs --landmarks")
        else:
            seconds, crops = _peer(bench, name, clips, 5)
            yield race("", ours, f"{title} (re-implemented)", seconds, target, f"it crops {crops:,} frames")


def other_inputs(bench: Bench) -> Iterator[Row]:
    cases = [(name, folder, 5) for name, folder in other_clips(bench).items()]
    cases += [
        ("Stride 1, 4 clips", some_of(bench, "four", slice(4)), 1),
        ("Stride 30, 30 clips", headline_clips(bench), 30),
    ]
    for name, folder, stride in cases:
        timing, dataset = _ours(bench, folder, stride)
        decoding, _ = _peer(bench, "decode", folder, stride)
        note = f"decoding {decoding:.1f} s; {_quality(bench, folder, stride, timing, dataset)}"
        yield race(
            name, timing.seconds, "the careful script", _peer(bench, "careful", folder, stride)[0], note=note
        )


def growth(bench: Bench) -> Iterator[Row]:
    for name, (small, large) in tenfold_clips(bench).items():
        (once, _), (tenfold, _) = (_ours(bench, folder, 5) for folder in (small, large))
        met = tenfold.seconds <= 10 * once.seconds and tenfold.memory < 1.5e9
        result = f"{tenfold.seconds / once.seconds:.1f}× the time" + verdict("10×, under 1.5 GB", met)
        yield Row(name, str(tenfold), "a tenth of it", str(once), result)


def recoding(bench: Bench) -> Iterator[Row]:
    clips = some_of(bench, "four", slice(4))
    with bench.scratch() as out:
        ours = timed([sys.executable, "-c", RECODE, clips, out / "ours", *bench.weights()[1:]]).seconds
        options = [
            "-an",
            "-c:v",
            "libx264",
            "-crf",
            40,
            "-preset",
            "medium",
            "-g",
            250,
            "-pix_fmt",
            "yuv444p",
        ]
        (out / "lq").mkdir()
        theirs = sum(
            timed(["ffmpeg", "-nostdin", "-i", clip, *options, out / "lq" / clip.name]).seconds
            for clip in clips.glob("*.mp4")
        )
        theirs += _ours(bench, out / "lq", 5)[0].seconds
    yield race("4 clips to CRF 40, and cropped", ours, "the ffmpeg program, then `extract`", theirs, 1)


def _ours(bench: Bench, clips: Path, stride: int) -> tuple[Timing, ShardIndex]:
    with bench.scratch() as out:
        command = ["fakeline", "extract", clips, out, "--stride", stride, "--faces", "all", *bench.weights()]
        return timed(command), ShardIndex.read(out)


def _peer(bench: Bench, name: str, clips: Path, stride: int) -> tuple[float, int]:
    with bench.scratch() as out:
        arguments = [name, clips, out, stride, bench.landmarks, *bench.weights()[1:]]
        return timed([sys.executable, "-m", "benchmarks.peers", *arguments]).seconds, len(
            list(out.glob("*/*-320.png"))
        )


def _quality(bench: Bench, clips: Path, stride: int, timing: Timing, dataset: ShardIndex) -> str:
    """Against every confident face in every chosen frame, searched whole."""
    paths = dataset.videos["path"][:CHECKED_VIDEOS]
    found = Parallel(-1)(delayed(_whole_frame_faces)(clips / path, bench.detector, stride) for path in paths)
    ours = dataset.index.groupby(["path", "frame"]).indices
    points = dataset.index[list(LANDMARKS)].to_numpy().reshape(-1, 5, 2)
    errors = np.array(
        [
            np.linalg.norm(points[ours.get((path, n), [])] - face.landmarks, axis=2)
            .mean(1)
            .min(initial=np.inf)
            / face.size
            for path, faces in zip(paths, found, strict=True)
            for n, face in faces
        ]
    )
    kept, memory = errors[errors < 0.5], f"{timing.memory / 1e9:.2f} GB a process"
    if not len(kept):
        return f"{len(dataset.index)} crops, {len(errors)} faces in whole frames; {memory}"
    share = len(kept) / len(errors)
    return f"{share:.1%} of {len(errors):,} faces, landmarks {np.median(kept):.1%} off; {memory}"


def _whole_frame_faces(video: Path, detector: DetectorChoice, stride: int) -> list[tuple[int, Face]]:
    """Frames are searched unscaled up to 1080p. Beyond that a face outgrows the detector's anchors."""
    faces = []
    for number, picture in Source(video).open().pictures(Selection(stride)):
        shrink = -(-picture.height // 1080)
        for face in detector.load().detect(picture.rgb()[::shrink, ::shrink]):
            faces += [(number, face.moved(np.diag([shrink, shrink, 1.0])))] * (face.score >= START_SCORE)
    return faces
