"""What extraction is timed against. The recipes are re-implementations from their descriptions.

Each runs as `python -m benchmarks.peers NAME SRC OUT STRIDE LANDMARKS [WEIGHTS]`, with a single-threaded
process per core and the longest videos first, and writes PNG crops of both sizes.
"""

import multiprocessing
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import count, islice
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from pipeline.faces.alignment import fit_similarity, template
from pipeline.faces.choice import DetectorChoice

CONFIDENT = 0.8
Frames = Iterable[tuple[int, np.ndarray]]  # numbers, and BGR images


@dataclass(frozen=True)
class Peer:
    out: Path
    stride: int
    landmarks: str
    weights: Path | None

    def decode(self, video: Path) -> None:
        """Decode every frame, and nothing else."""
        import av

        with av.open(str(video)) as container:
            container.streams.video[0].codec_context.thread_count = 1
            for _ in container.decode(video=0):
                pass

    def dlib(self, video: Path) -> None:
        """DeepfakeBench's: dlib's HOG upsampled once, and a second detection on the crop."""
        find, predict = _dlib(self.landmarks)
        for number, frame in every_nth(video, self.stride):
            rgb = cv2.cvtColor(frame, cv2.COLOR_BGR2RGB)
            if faces := find(rgb, 1):
                shape = predict(rgb, max(faces, key=lambda face: face.area()))
                points = np.array([(shape.part(n).x, shape.part(n).y) for n in (37, 44, 30, 48, 54)], float)
                crop = self._write(video, number, frame, points)
                for face in find(crop, 1)[:1]:
                    predict(crop, face)

    def mtcnn(self, video: Path) -> None:
        """The DFDC winner's: MTCNN on batches of 32 frames at half size."""
        frames = every_nth(video, self.stride)
        while batch := list(islice(frames, 32)):
            halves = [cv2.resize(frame, None, fx=0.5, fy=0.5)[..., ::-1] for _, frame in batch]
            _, _, landmarks = _cascade().detect(np.stack(halves), landmarks=True)
            for (number, frame), faces in zip(batch, landmarks, strict=True):
                if faces is not None:
                    self._write(video, number, frame, 2 * faces[0].astype(float))

    def careful(self, video: Path) -> None:
        """OpenCV's `grab`, and RetinaFace-MobileNet in PyTorch on the frame scaled to 640."""
        self._retinaface(video, every_nth(video, self.stride), torch_retinaface(self.weights))

    def decord(self, video: Path) -> None:
        """The same on decord."""
        detector = torch_retinaface(self.weights)
        from decord import VideoReader

        reader = VideoReader(str(video), num_threads=1)

        def frames() -> Frames:
            for number in range(0, len(reader), self.stride):
                yield number, cv2.cvtColor(reader.next().asnumpy(), cv2.COLOR_RGB2BGR)
                reader.skip_frames(self.stride - 1)

        self._retinaface(video, frames(), detector)

    def onnx(self, video: Path) -> None:
        """The careful script, given our own faster build of its detector."""
        self._retinaface(
            video, every_nth(video, self.stride), DetectorChoice("retinaface", self.weights).load()
        )

    def _retinaface(self, video: Path, frames: Frames, detector: Any) -> None:
        for number, frame in frames:
            for face, points in enumerate(find_landmarks(detector, frame)):
                self._write(video, f"{number}-{face}", frame, points)

    def _write(self, video: Path, name: object, frame: np.ndarray, points: np.ndarray) -> np.ndarray:
        (self.out / video.name).mkdir(parents=True, exist_ok=True)
        for size in (320, 224):
            crop = aligned(frame, points, size)
            cv2.imwrite(str(self.out / video.name / f"{name}-{size}.png"), crop)
        return crop


def aligned(frame: np.ndarray, points: np.ndarray, size: int) -> np.ndarray:
    return cv2.warpAffine(frame, fit_similarity(points, template(size, 1.3))[:2], (size, size))


def find_landmarks(detector: Any, frame: np.ndarray) -> list[np.ndarray]:
    """Of every confident face."""
    scale = min(640 / max(frame.shape), 1)
    faces = detector.detect(cv2.cvtColor(cv2.resize(frame, None, fx=scale, fy=scale), cv2.COLOR_BGR2RGB))
    return [face.landmarks / scale for face in faces if face.score >= CONFIDENT]


def every_nth(video: Path, stride: int) -> Iterator[tuple[int, np.ndarray]]:
    cv2.setNumThreads(1)
    capture = cv2.VideoCapture(str(video), cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
    for number in count():
        if not capture.grab():
            return
        if number % stride == 0:
            yield number, capture.retrieve()[1]


@cache
def torch_retinaface(weights: Path | None, threads: int = 1) -> Any:
    import torch

    from .eager_retinaface import load

    torch.set_num_threads(threads)
    return load(weights)


@cache
def _cascade() -> Any:
    import torch

    from pipeline.faces.mtcnn import Cascade

    torch.set_num_threads(1)
    return Cascade(thresholds=[0.85, 0.95, 0.95])


@cache
def _dlib(landmarks: str) -> tuple[Callable[..., Any], Callable[..., Any]]:
    import dlib

    find = dlib.get_frontal_face_detector()
    return lambda *arguments: list(find(*arguments)), dlib.shape_predictor(landmarks)


def main(name: str, source: str, out: str, stride: str, landmarks: str, weights: str = "") -> None:
    peer = Peer(Path(out), int(stride), landmarks, Path(weights) if weights else None)
    videos = sorted(Path(source).glob("*.mp4"), key=lambda video: -video.stat().st_size)
    with multiprocessing.Pool() as pool:
        pool.map(getattr(peer, name), videos, chunksize=1)


if __name__ == "__main__":
    main(*sys.argv[1:])
