"""The videos of Deepfake-Eval-2024, which were collected from social media."""

from pathlib import Path

from ..core.errors import InputError
from ..core.notes import listed
from ..video.suffixes import VIDEO_SUFFIXES
from .dataset import Dataset, Listing
from .labelfiles import read_rows
from .layout import children, matching_folders, only_folder, stem, videos_in
from .published import FIELD_FRAMES, Collector, parse_split, parse_word_label
from .record import Split, Video

COLUMNS = {
    "Filename": ("filename",),
    "Video Ground Truth": ("videogroundtruth",),
    "Finetuning Set": ("finetuningset",),
}
UNGROUPED = "Nothing says which videos show the same person, so each is a group of its own."


def check(root: Path) -> None:
    _labels(only_folder(root, _is_dataset))


def read(root: Path, store: Path) -> Listing:
    base = only_folder(root, _is_dataset)
    (labels, unknown), found = _labels(base), Collector("Deepfake-Eval-2024")
    for path in videos_in(children(base)["videodata"], root):
        if (key := stem(path).lower()) in labels:
            found.add(Video(key, path, labels[key][0], key, split=labels[key][1]))
        elif key not in unknown:
            found.strays.append(path)
    notes = [UNGROUPED, *found.notes(labelled=labels), *listed("Left out, as labelled Unknown", unknown)]
    return Listing(found.videos, notes, drawable=("val",))


def _labels(base: Path) -> tuple[dict[str, tuple[int, Split]], set[str]]:
    """Return each video's label and split by its name, and the names of those without a verdict."""
    tables = {name: path for name, path in children(base).items() if name.endswith(".csv")}
    # The download has such files for its sounds and images too.
    files = [path for name, path in tables.items() if name.startswith("video")]
    files = files or [path for name, path in tables.items() if not name.startswith(("audio", "image"))]
    labels: dict[str, tuple[int, Split]] = {}
    unknown = set()
    for where, row in (row for file in files for row in read_rows(file, COLUMNS, required=list(COLUMNS))):
        name, word = stem(row["Filename"]).lower(), row["Video Ground Truth"]
        if word.lower() == "unknown":
            unknown.add(name)
            continue
        entry = parse_word_label(word, where), parse_split(row["Finetuning Set"], where)
        if labels.setdefault(name, entry) != entry:
            raise InputError(f"{where} lists {row['Filename']} again, with another label or set.")
    if not labels:
        raise InputError(
            f"{base} has no labels. They come as video-metadata-publish.csv, beside video-data/."
        )
    return labels, unknown - labels.keys()


def _is_dataset(names: set[str]) -> bool:
    return "videodata" in names


DATASET = Dataset(
    title="Deepfake-Eval-2024",
    expected="Deepfake-Eval-2024: video-data/ and video-metadata-publish.csv",
    suffixes=VIDEO_SUFFIXES,
    recognise=lambda root: any(matching_folders(root, _is_dataset)),
    detect=lambda root: any(
        matching_folders(
            root, lambda names: _is_dataset(names) and any(name.endswith(".csv") for name in names)
        )
    ),
    check=check,
    read=read,
    frames=FIELD_FRAMES,
    single_face_only=True,  # nothing says which of several people is forged
    methods={},
)
