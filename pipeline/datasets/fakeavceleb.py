"""FakeAVCeleb. Only the picture counts, so a real video with a forged voice is real."""

from pathlib import Path

from ..core.errors import InputError
from ..core.notes import listed
from ..video.suffixes import VIDEO_SUFFIXES
from .dataset import Dataset, Listing
from .labelfiles import read_rows
from .layout import children, matching_folders, only_folder, plain, stem, videos_in
from .published import FIELD_FRAMES, Collector
from .record import FAKE, REAL, Video

UNTOUCHED = "RealVideo-RealAudio"
SIZES = {
    UNTOUCHED: 500,
    "RealVideo-FakeAudio": 500,
    "FakeVideo-RealAudio": 9709,
    "FakeVideo-FakeAudio": 10835,
}
COLUMNS = {"type": ("type",), "source": ("source",), "method": ("method",), "filename": ("filename", "path")}


def check(root: Path, all_test: bool = False) -> None:
    if not isinstance(all_test, bool):
        raise InputError(f"FakeAVCeleb's all_test is {all_test!r}. Write true or false.")
    _methods(only_folder(root, _is_dataset))


def read(root: Path, store: Path, all_test: bool = False) -> Listing:
    base = only_folder(root, _is_dataset)
    methods, found, unnamed = _methods(base), Collector("FakeAVCeleb"), []
    originals: dict[str, str] = {}  # each person has one
    for folder in SIZES:
        for path in videos_in(children(base).get(plain(folder)), root):
            person, name = path.split("/")[-2].lower(), stem(path).lower()
            key, fake = f"{folder}/{person}/{name}", folder.startswith("Fake")
            if not (person.startswith("id") and person[2:].isdigit()):
                found.strays.append(path)
                continue
            if folder == UNTOUCHED:
                originals[person] = key
            method = methods.get((plain(folder), person, name), "") if fake else ""
            unnamed += [key] * (fake and not method)
            original = originals.get(person, "") if fake else ""
            found.add(
                Video(
                    key, path, FAKE if fake else REAL, person, method, original, "test" if all_test else None
                )
            )
    notes = [
        "Real videos with a forged voice count as real.",
        *found.notes(SIZES),
        *listed("Fakes whose method no meta_data.csv gives", unnamed, 3),
    ]
    return Listing(found.videos, notes, drawable=() if all_test else ("val", "test"))


def _methods(base: Path) -> dict[tuple[str, str, str], str]:
    """Return the methods by folder, person and name. File names do not tell them."""
    path = children(base).get("metadata.csv")
    rows = read_rows(path, COLUMNS, required=list(COLUMNS)) if path else ()
    return {
        (plain(row["type"]), row["source"].lower(), stem(row["filename"]).lower()): row["method"].lower()
        for _, row in rows
    }


def _is_dataset(names: set[str]) -> bool:
    return bool(names & set(map(plain, SIZES)))


DATASET = Dataset(
    title="FakeAVCeleb",
    expected=f"FakeAVCeleb: {'/, '.join(SIZES)}/",
    suffixes=VIDEO_SUFFIXES,
    recognise=lambda root: any(matching_folders(root, _is_dataset)),
    check=check,
    read=read,
    frames=FIELD_FRAMES,
    methods=lambda root, **options: [video.method for video in read(root, root).videos],
)
