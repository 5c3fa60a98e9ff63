"""One synthetic recording with its forgeries, as a unit of parallel work."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ..core.files import atomic, digest
from .filming import RATE, Frame, Set, film
from .forgeries import Forger
from .people import invent_person
from .portraits import Portrait

Writer = Callable[[Path, list[Frame]], None]
X264 = {"crf": "20", "preset": "veryfast"}


def seeded(*key: int | str) -> np.random.Generator:
    return np.random.default_rng(int(digest(*key), 16))


@dataclass(frozen=True)
class Output:
    path: Path
    write: Writer
    method: str = ""  # empty for the real video
    mask: bool = False  # write the forged region in white, not the picture


@dataclass(frozen=True)
class Take:
    """One recording. A person's name seeds their looks, so a donor can be the person of another take."""

    portrait: int
    person: str
    donor: str
    outputs: list[Output]
    place: Set = field(default_factory=Set)
    bystander: bool = False

    def run(self, seed: int, frames: int) -> None:
        def invent(name: str, portrait: int = self.portrait) -> Portrait:
            return invent_person(portrait, seeded(seed, "person", name))

        rng = seeded(seed, "take", self.person)
        people = [invent(self.person)]
        if self.bystander:
            people.append(invent(f"beside {self.person}", 1 - self.portrait))
        real = film(people, frames, self.place, rng)
        forger = Forger(invent(self.donor), rng)
        # Forge before encoding, so that every file is compressed only once.
        versions = {("", False): real}
        for method in {output.method for output in self.outputs} - {""}:
            for number, frame in enumerate(real):
                image, mask = forger.forge(method, frame.image, frame.landmarks, number / RATE)
                white = np.dstack([mask * np.uint8(255)] * 3)
                versions.setdefault((method, False), []).append(Frame(image, frame.landmarks))
                versions.setdefault((method, True), []).append(Frame(white, frame.landmarks))
        for output in self.outputs:
            with atomic(output.path) as temporary:
                output.write(temporary, versions[output.method, output.mask])
