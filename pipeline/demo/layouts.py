"""Small versions of the datasets' layouts. Each function writes the label files and yields the takes."""

import io
import tarfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from ..core.files import write_json, write_text
from ..faces.alignment import fit_similarity, template
from ..video.encode import write_like_ffpp, write_video
from ..video.picture import Picture
from .filming import RATE, Frame, Set
from .forgeries import METHODS
from .takes import X264, Output, Take

FFPP_METHODS = {
    "Deepfakes": "resample",
    "Face2Face": "expression",
    "FaceSwap": "swap",
    "NeuralTextures": "mouth",
}
SMALL = 6  # people in each of the datasets that only test
CROP = 224


def ffpp(root: Path, people: int) -> Iterator[Take]:
    pairs = [(f"{2 * n:03}", f"{2 * n + 1:03}") for n in range((people + 1) // 2)]
    held = max(1, round(len(pairs) / 6))
    splits = {"test": pairs[:held], "val": pairs[held : 2 * held], "train": pairs[2 * held :]}
    for split, members in splits.items():
        write_json(root / "splits" / f"{split}.json", members)
    qualities = {f"c{crf}": partial(_like_ffpp, crf=crf) for crf in (23, 40)}
    for number, pair in enumerate(pairs):
        for target, source in (pair, pair[::-1]):
            reals = root / "original_sequences" / "youtube"
            outputs = [
                Output(reals / q / "videos" / f"{target}.mp4", write) for q, write in qualities.items()
            ]
            for name, method in FFPP_METHODS.items():
                fakes, file = root / "manipulated_sequences" / name, f"videos/{target}_{source}.mp4"
                outputs += [Output(fakes / q / file, write, method) for q, write in qualities.items()]
                outputs.append(Output(fakes / "masks" / file, _mask, method, mask=True))
            yield Take(number % 2, f"ffpp {target}", f"ffpp {source}", outputs)


def celebdf(root: Path, people: int) -> Iterator[Take]:
    test = []
    for n in range(SMALL + 2):
        if n < SMALL:
            files = {
                f"Celeb-real/id{n}_0000.mp4": "",
                f"Celeb-synthesis/id{n}_id{n + SMALL}_0000.mp4": "swap",
            }
        else:
            files = {f"YouTube-real/{n - SMALL:05}.mp4": ""}
        if n >= SMALL // 2 and n != SMALL:
            test += [f"{0 if method else 1} {path}\n" for path, method in files.items()]
        outputs = [Output(root / path, _mpeg4, method) for path, method in files.items()]
        yield Take(n % 2, f"celebdf {n}", f"celebdf {n + SMALL}", outputs)
    write_text(root / "List_of_testing_videos.txt", "".join(test))


def dfdc(root: Path, people: int) -> Iterator[Take]:
    places = [Set(), Set(size=(240, 320)), Set(exposure=0.45)]
    for part in range(2):
        folder, metadata = root / f"dfdc_train_part_{part}", {}
        for n in range(part * (people // 2), (part + 1) * (people // 2)):
            name = f"{n:09}".translate(str.maketrans("0123456789", "abcdefghij"))
            real, fake, place = f"a{name}.mp4", f"b{name}.mp4", places[n % len(places)]
            metadata[real] = {"label": "REAL", "split": "train"}
            metadata[fake] = {"label": "FAKE", "split": "train", "original": real}
            outputs = [Output(folder / real, _h264), Output(folder / fake, _h264, _method(n))]
            yield Take(n % 2, f"dfdc {n}", f"dfdc donor {n}", outputs, place, bystander=n == 0)
        write_json(folder / "metadata.json", metadata)


def wilddeepfake(root: Path, people: int) -> Iterator[Take]:
    for n in range(SMALL):
        split, archive = "test" if n < SMALL // 2 else "train", n % (SMALL // 2) + 1
        # As in the real dataset, no fake has its original beside it.
        for label, method in (("real", ""), ("fake", _method(n))):
            path = root / "deepfake_in_the_wild" / f"{label}_{split}" / f"{archive}.tar.gz"
            output = Output(path, partial(_crops_in_tar, folder=f"./{archive}/{label}/0"), method)
            yield Take(n % 2, f"wild {label} {n}", f"wild donor {n}", [output])


def own(root: Path, people: int) -> Iterator[Take]:
    for n in range(people):
        name = f"person{n:03}.mp4"
        fakes = [Output(root / "fake" / method / name, _h264, method) for method in METHODS]
        yield Take(n % 2, f"own {n}", f"own donor {n}", [Output(root / "real" / name, _h264), *fakes])


LAYOUTS: dict[str, Callable[[Path, int], Iterator[Take]]] = {
    layout.__name__: layout for layout in (ffpp, celebdf, dfdc, wilddeepfake, own)
}


def _method(number: int) -> str:
    return list(METHODS)[number % len(METHODS)]


def _images(frames: list[Frame]) -> list[np.ndarray]:
    return [frame.image for frame in frames]


def _like_ffpp(path: Path, frames: list[Frame], crf: int) -> None:
    write_like_ffpp(path, _images(frames), RATE, crf)


def _h264(path: Path, frames: list[Frame]) -> None:
    write_video(path, _images(frames), RATE, options=X264)


def _mask(path: Path, frames: list[Frame]) -> None:
    write_video(path, _images(frames), RATE, options={"crf": "23", "preset": "ultrafast"})


def _mpeg4(path: Path, frames: list[Frame]) -> None:
    write_video(path, _images(frames), RATE, codec="mpeg4", options={"qmin": "3", "qmax": "3"})


def _crops_in_tar(path: Path, frames: list[Frame], folder: str) -> None:
    with tarfile.open(path, "w") as archive:  # plain, whatever its suffix says
        for number, frame in enumerate(frames):
            matrix = fit_similarity(frame.landmarks, template(CROP, margin=1.1))
            crop = Picture.from_rgb(frame.image).warp(matrix, (CROP, CROP))
            png = cv2.imencode(".png", cv2.cvtColor(crop, cv2.COLOR_RGB2BGR))[1].tobytes()
            # Unpadded and past 10, to test numeric sorting.
            member = tarfile.TarInfo(f"{folder}/{number + 8}.png")
            member.size = len(png)
            archive.addfile(member, io.BytesIO(png))
