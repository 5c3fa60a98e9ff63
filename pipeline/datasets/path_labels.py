"""Refusing labels that contradict the files' paths.

Some lists write 1 for real, and read the other way they would invert every result without an error.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from .layout import plain, stem
from .record import FAKE, REAL

CLASSES = {"real": REAL, "fake": FAKE}
# Names that state a class: real/, 1_fake/, training_real/, Celeb-synthesis/, FakeVideo-RealAudio/, FF-real/.
FILLER = (
    r"(?:\d|train(?:ing)?|val(?:id|idation)?|test(?:ing)?|(?:video|image|frame|face|clip|sequence)s?"
    r"|celeb(?:df(?:v[12])?)?|youtube|ff|dfd|dfdcp?|uadfv)*"
)
STATED = {
    REAL: re.compile(rf"{FILLER}reals?{FILLER}|realvideo(real|fake)audio|original(sequences|videos)"),
    FAKE: re.compile(
        rf"{FILLER}fakes?{FILLER}|fakevideo(real|fake)audio|manipulated(sequences|videos)|celebsynthesis"
    ),
}
FORGERIES = frozenset(
    {"deepfakes", "face2face", "faceswap", "neuraltextures", "faceshifter", "deepfakedetection"}
    | {
        "methoda",
        "methodb",
        "endtoend",
        "facereenact",
        "talkingface",
        "ffdf",
        "fff2f",
        "fffs",
        "ffnt",
        "fffh",
    }
    | {"simswap", "inswap", "blendface", "fsgan", "facedancer", "e4s", "mobileswap", "uniface", "deepfacelab"}
    | {"wav2lip", "sadtalker", "fomm", "facevid2vid", "dagan", "hyperreenact", "mcnet", "tpsm", "pirender"}
    | {"stylegan", "stylegan2", "stylegan3", "styleganxl", "stargan", "starganv2", "midjourney", "heygen"}
)
# Names that imply a class, but that people also use otherwise, as in real/faceswap/ beside fake/faceswap/.
IMPLIED = dict.fromkeys(("original", "originals", "sourcevideos", "pristine", "authentic", "genuine"), REAL)
IMPLIED |= dict.fromkeys((*FORGERIES, "deepfake", "manipulated", "forged"), FAKE)
FFIW = {"source": REAL, "target": FAKE}


class Contradiction(NamedTuple):
    position: int  # among the paths
    evidence: str  # a predicate, such as "is under real/"


def contradictions(paths: Sequence[str], labels: Sequence[int]) -> Iterator[Contradiction]:
    """Yield the files whose folders, or else whose names, plainly say the other class."""
    if not paths:
        return
    folders = [tuple(path.split("/")[:-1]) for path in paths]
    distinct = set(folders)
    # A folder above both classes, such as /data/deepfakes/, says nothing about either.
    shared = _shared_depth(distinct) if len(set(labels)) > 1 else 0
    stated_beside: dict[str, set] = defaultdict(set)
    for inside in distinct:
        for name in inside:
            stated_beside[plain(name)].update(_stated(other) for other in inside[shared:])
    implied = {name: label for name, label in IMPLIED.items() if not {REAL, FAKE} <= stated_beside[name]}
    if _is_ffiw(folders, labels, shared):
        implied |= FFIW
    verdicts = {inside: _verdicts(inside, shared, implied) for inside in distinct}
    for position, (path, inside, label) in enumerate(zip(paths, folders, labels, strict=True)):
        if wrong := [name for name, said in verdicts[inside] if said != label]:
            yield Contradiction(position, f"is under {wrong[0]}/")
        elif not verdicts[inside] and _named(stem(path)) not in (None, label):
            yield Contradiction(position, f"is named like a {'real video' if label == FAKE else 'fake'}")


def _shared_depth(folders: set[tuple[str, ...]]) -> int:
    first, last = min(folders), max(folders)
    return next((n for n, (a, b) in enumerate(zip(first, last, strict=False)) if a != b), len(first))


@lru_cache(1024)
def _stated(folder: str) -> int | None:
    name = plain(folder)
    return next((label for label, pattern in STATED.items() if pattern.fullmatch(name)), None)


def _verdicts(folders: tuple[str, ...], shared: int, implied: dict[str, int]) -> list[tuple[str, int]]:
    """Return the innermost folder that states a class, and the innermost below it that implies one."""
    found: list[tuple[str, int]] = []
    for depth, name in reversed(list(enumerate(folders))):
        if (label := _stated(name)) is not None and depth >= min(shared, len(folders) - 1):
            return [(name, label), *found]
        if not found and depth >= shared and plain(name) in implied:
            found.append((name, implied[plain(name)]))
    return found


def _is_ffiw(folders: list[tuple[str, ...]], labels: Sequence[int], shared: int) -> bool:
    """Whether source/ and target/ are the two classes. Elsewhere they are a face swap's two real inputs."""
    tops = [plain(inside[shared]) if len(inside) > shared else "" for inside in folders]
    if set(tops) == FFIW.keys():
        return True
    return set(FFIW) <= set(tops) and ("source", FAKE) in zip(tops, labels, strict=True)


def _named(name: str) -> int | None:
    """The class in a name such as 0000_fake, real_12 or Celeb-DF's id0_id16_0000."""
    name = name.lower()
    if re.fullmatch(r"id\d+_id\d+_\d+", name):
        return FAKE
    match = re.fullmatch(r"[\d\W_]*(real|fake)[\d\W_]*", name)
    return CLASSES[match[1]] if match else None
