"""Every stage and command beside its peers, in one run: `make bench`. See docs/benchmarks.md."""

import os
import platform
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated

import typer

from fakeline.pipeline.faces.choice import DetectorChoice

from . import demo, extract, predict, reading, scale, training, workspace
from .bench import Bench, Row

PARTS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    "extract": extract.headline,
    "inputs": extract.other_inputs,
    "growth": extract.growth,
    "recode": extract.recoding,
    "read": reading.random_reads,
    "predict": predict.one_clip,
    "training": training.all_detectors,
    "workspace": workspace.real_clips,
    "scale": scale.large_inputs,
    "demo": demo.whole_demo,
}


def main(
    parts: Annotated[list[str] | None, typer.Argument(help=f"Some of: {', '.join(PARTS)}.")] = None,
    videos: Annotated[Path, typer.Option(help="Short videos of one face each.")] = Path("../shared/clips"),
    weights: Annotated[Path | None, typer.Option(help="RetinaFace's, instead of downloading them.")] = None,
    landmarks: Annotated[Path, typer.Option(help="dlib's model.")] = Path(
        "/usr/share/dlib/shape_predictor_68_face_landmarks.dat"
    ),
    folder: Annotated[Path, typer.Option(help="Where the inputs are kept.")] = Path("cache/benchmarks"),
) -> None:
    if unknown := set(parts or ()) - PARTS.keys():
        raise typer.BadParameter(f"{', '.join(unknown)}: choose from {', '.join(PARTS)}")
    folder.mkdir(parents=True, exist_ok=True)
    detector = DetectorChoice("retinaface", weights and weights.absolute())
    detector.load()  # downloading and converting the weights happens once per machine
    bench = Bench(videos.absolute(), detector, landmarks.absolute(), folder.absolute())
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
    for part in parts or PARTS:
        print(
            f"\n## {part}\n\n| Work | Ours | Beside | Theirs | Result | |\n|---|---|---|---|---|---|",
            flush=True,
        )
        for row in PARTS[part](bench):
            print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    typer.run(main)
