"""`fakeline predict` on one clip, beside a script that detects and scores frame by frame.

The weights are random, which changes no time. The script runs as `python -m benchmarks.predict`.
"""

import os
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from fakeline import models

from .bench import Bench, Row, in_turn, race, timed
from .clips import headline_clips

STRIDE = 5
NETWORKS = {
    "FAMDnet": ("famdnet", {}),
    "its miniature": ("famdnet", models.miniature("famdnet")),
    "FMSI": ("fmsi", {}),
    "SpectraNet": ("spectranet", {}),
}


def one_clip(bench: Bench) -> Iterator[Row]:
    from fakeline.pipeline.engine.weights import save_weights

    clip = min(headline_clips(bench).glob("*1080p-yuv420p.mp4"))
    crops = {"stride": STRIDE, "budget": None, "scenes": 0, "decoder": "av", "margin": 1.3}
    crops |= {"detector": "retinaface", "weights": bench.detector.identity()}
    for title, (model, options) in NETWORKS.items():
        with bench.scratch() as folder:
            about = {"model": model, "options": options, "view": models.view(model), "crops": crops}
            weights = folder / "weights.safetensors"
            state = models.create(model, **options).state_dict()
            save_weights(weights, state, about | {"profile": "demo", "synthetic": True})
            command = ["fakeline", "predict", clip, "--run", weights, *bench.weights("--face-weights")]
            script = [sys.executable, "-m", "benchmarks.predict", clip, weights, *bench.weights()[1:]]
            ours, theirs = in_turn(partial(_seconds, command), partial(_seconds, script))
        yield race(f"One 10 s 1080p clip, {title}", ours, "frame by frame, at the same stride", theirs, 2)


def _seconds(command: list[object]) -> float:
    return timed(command).seconds


def frame_by_frame(video: Path, weights: Path, face_weights: Path | None = None) -> None:
    import torch

    from fakeline.pipeline.engine.weights import load_network

    from .peers import aligned, every_nth, find_landmarks, torch_retinaface

    device = "cuda" if torch.cuda.is_available() else "cpu"
    detector, scores = torch_retinaface(face_weights, os.cpu_count()), []
    network, about = load_network(weights)
    network.to(device)
    for _, frame in every_nth(video, STRIDE):
        for points in find_landmarks(detector, frame):
            crop = aligned(frame, points, int(about["view"]))
            image = torch.from_numpy(crop[..., ::-1].copy()).permute(2, 0, 1) / 255
            with torch.no_grad():
                scores.append(network(image[None].to(device)).sigmoid().item())
    print(sum(scores) / len(scores))


if __name__ == "__main__":
    frame_by_frame(*map(Path, sys.argv[1:]))
