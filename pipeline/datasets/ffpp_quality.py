"""Checking that a FaceForensics++ video has the compression that its folder's name implies."""

import re
from dataclasses import replace
from pathlib import Path

from ..core.notes import listed
from .hashing import read_once
from .record import Video

QUALITIES = {"raw": "crf 0", "c23": "crf 23", "c40": "crf 40"}
HEAD = 1 << 18  # bytes; x264 writes its settings before the first frame, which an MP4's index may precede


def x264_rate(path: Path) -> str:
    """The rate control that x264 recorded in a file, such as "crf 23", or "" if there is no record."""
    with path.open("rb") as file:
        text = re.search(rb"x264 - core[ -~]*? rc=(\w+)([ -~]*)", file.read(HEAD))
    if not text:
        return ""
    if crf := re.search(rb" crf=(\d+(\.\d+)?)", text[2]):
        return f"crf {float(crf[1]):g}"
    return "crf 0" if b"qp=0" in text[2].split() else text[1].decode()  # lossless is recorded as qp=0


def all_c40(files: list[tuple[str, Path]], store: Path) -> bool:
    """Whether there are c40 files and no better ones. Each file comes with its folder's quality."""
    # In an ordinary download, one file of a better folder settles it.
    better = [file for file in files if file[0] != "c40"]
    for tried in (better[:1], files):
        rates = _rates([path for _, path in tried], store)
        found = {rate or QUALITIES[quality] for (quality, _), rate in zip(tried, rates, strict=True)}
        if found & {QUALITIES["raw"], QUALITIES["c23"]}:
            return False
    return QUALITIES["c40"] in found


def _rates(paths: list[Path], store: Path) -> list[str | None]:
    return read_once(paths, store / "x264.jsonl", x264_rate, "Checking compression")


def verify_qualities(videos: list[Video], root: Path, store: Path) -> tuple[list[Video], list[str]]:
    """Correct the quality of misfiled videos, and return the videos with notes.

    A misfiled video is left out if it matches no known quality, or if it already exists in that quality.
    """
    paths = [root / video.path for video in videos]
    rates = _rates(paths, store)
    quality_of = {rate: quality for quality, rate in QUALITIES.items()}
    kept, misfiled, unverified = {}, [], []
    for video, rate in zip(videos, rates, strict=True):
        if rate and rate != QUALITIES[video.quality]:
            misfiled.append((video, rate))
        else:
            kept[video.id, video.quality] = video
        if rate == "":
            unverified.append(video.path)
    moved, dropped = [], []
    for video, rate in misfiled:
        quality = quality_of.get(rate)
        if quality and (video.id, quality) not in kept:
            kept[video.id, quality] = replace(video, quality=quality)
            moved.append(f"{video.path} is {quality}")
        else:
            dropped.append(f"{video.path} has {rate}")
    return list(kept.values()), [
        *listed("Compression contradicts the folder, so catalogued under the true quality", moved, 20),
        *listed("Compression contradicts the folder, so left out", dropped, 20),
        *listed("No x264 settings to check, so taken for the folder's quality", unverified),
    ]
