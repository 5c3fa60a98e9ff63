"""FaceForensics++'s official splits, which are not part of its download."""

import hashlib
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

from ..core.errors import InputError
from ..core.files import atomic, digest, file_digest
from .labelfiles import read_json_file
from .layout import children
from .record import Split

URL = (
    "https://raw.githubusercontent.com/ondyari/FaceForensics/"
    "b952e41cba017eb37593c39e12bd884a934791e1/dataset/splits"
)
SHA256: dict[Split, str] = {
    "train": "e59386911255e6fb0a79a7808ec2210536b8c0474268342694c4bca766d1b347",
    "val": "b48cc511f66938e05356aaa9c67e150b1e3638c355db3d745225b0022884b36e",
    "test": "886f5a0da623c25820692e0d8dc33d197ddb1db527a7f1cfcb9bcbca60fe4f40",
}
OFFICIAL_PAIRS = "65202d875bc444ad07e140af"  # the digest of the pairs, which survives reformatting the files
TIMEOUT = 10  # seconds

Pairs = dict[tuple[str, str], Split]  # each pair's two video numbers, the lower first


def find_pairs(*folders: Path) -> Pairs | None:
    """The pairs in the user's own copy of the split files, if one of the folders has a copy."""
    for folder in folders:
        for place in (folder / "splits", folder / "dataset" / "splits", folder):
            entries = children(place)
            files = {split: entries[f"{split}.json"] for split in SHA256 if f"{split}.json" in entries}
            if missing := [f"{split}.json" for split in SHA256 if files and split not in files]:
                raise InputError(f"{place} lacks {' and '.join(missing)}. All three split files are needed.")
            if files:
                return _read_pairs(files)
    return None


def named_pairs(splits: Path) -> Pairs:
    """The pairs in the folder that the setting splits.ffpp names."""
    if (pairs := find_pairs(splits)) is None:
        raise InputError(
            f"splits.ffpp is {splits}, which is no folder with train.json, val.json and test.json."
        )
    return pairs


def download_pairs(store: Path) -> Pairs:
    files = {split: store / "ffpp-splits" / f"{split}.json" for split in SHA256}
    for split, path in files.items():
        if path.exists() and file_digest(path) == SHA256[split]:
            continue
        try:
            with urlopen(f"{URL}/{path.name}", timeout=TIMEOUT) as response:
                content = response.read(1 << 20)
        except (OSError, HTTPException) as error:
            raise _not_downloaded(str(error)) from error
        if hashlib.sha256(content).hexdigest() != SHA256[split]:
            raise _not_downloaded(f"{path.name} arrived with the wrong SHA-256")
        with atomic(path) as temporary:
            temporary.write_bytes(content)
    return _read_pairs(files)


def is_official(pairs: Pairs) -> bool:
    return digest(sorted(pairs.items())) == OFFICIAL_PAIRS


def _not_downloaded(cause: str) -> InputError:
    addresses = "".join(f"\n  {URL}/{split}.json" for split in SHA256)
    return InputError(
        f"FaceForensics++'s split files are not in its download, and fetching them failed ({cause}). "
        f"Put these three files in a folder, and name it as splits.ffpp in params.yaml:{addresses}"
    )


def _read_pairs(files: dict[Split, Path]) -> Pairs:
    pairs: Pairs = {}
    owners: dict[str, tuple[tuple[str, str], Path]] = {}
    for split, path in files.items():
        try:
            numbers = [sorted((int(a), int(b))) for a, b in read_json_file(path)]
        except (TypeError, ValueError, OverflowError) as error:
            raise InputError(f'{path} should be a list of pairs such as [["953", "974"]].') from error
        for low, high in numbers:
            pair = f"{low:03}", f"{high:03}"
            for number in pair:
                if owners.setdefault(number, (pair, path)) != (pair, path):
                    raise InputError(f"Video {number} is in two pairs, in {owners[number][1]} and {path}.")
            pairs[pair] = split
    return pairs
