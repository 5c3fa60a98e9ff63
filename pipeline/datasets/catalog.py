"""One sorted table of a dataset's videos, with their hashes and splits."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Self

import pandas as pd

from ..core.errors import InputError
from ..core.files import write_text
from ..core.notes import first_few, listed
from ..store.parquet import read_table, write_table
from .dataset import Listing
from .hashing import hash_files
from .layout import base_folder
from .record import FAKE, REAL, SPLITS, Video
from .registry import check_root, find_dataset
from .sequences import hash_folders
from .splits import fill_splits

MAY_LEAK = "The drawn splits may leak"  # begins a note, by which the report knows it


@dataclass(frozen=True)
class Catalog:
    videos: pd.DataFrame  # the fields of `Video`, `mask_hash`, `hash` ("" if unreadable) and `bytes`
    notes: list[str]  # sentences for the user

    @classmethod
    def read(cls, folder: Path) -> Self:
        notes = (folder / "notes.txt").read_text(encoding="utf-8").splitlines()
        return cls(read_table(folder / "videos.parquet", "catalog"), notes)

    def write(self, folder: Path) -> None:
        write_table(folder / "videos.parquet", "catalog", self.videos)
        write_text(folder / "notes.txt", "".join(f"{note}\n" for note in self.notes))


def build_catalog(
    name: str, root: Path, store: Path, listing: Listing | None = None, *, seed: int, val: float, test: float
) -> Catalog:
    """Build a dataset's catalog, from `listing` if that has been read already.

    `val` and `test` are the shares of the training videos to draw for splits that the dataset lacks.
    """
    if listing is None:
        check_root(name, root)
        listing = find_dataset(name).read(root, store)
    misnamed = {video.path for video in listing.videos if not _is_text(video.path + video.member)}
    notes = listing.notes + listed("Left out until renamed, since the name is not UTF-8", misnamed)
    records = [video for video in listing.videos if video.path not in misnamed]
    if not records:
        raise InputError(" ".join([f"datasets.{name} is {root}, where no video can be used.", *notes]))
    videos = _table(records, listing, base_folder(root), store, name)
    content = videos["hash"].where(videos["bytes"] > 0, "")

    before = videos["split"]
    videos["split"], drawn = draw_splits(videos, listing, [content], seed=seed, val=val, test=test)

    leaks = _spanning(videos, content, "split")
    if leaks and not listing.official:
        raise InputError(
            f"datasets.{name} has the same content in two splits: {first_few(leaks, 20)}. "
            "Remove the copies, or put them in one split."
        )
    split_source = "official" if listing.official else "given"
    crossing = videos.groupby("group")["split"].nunique().loc[lambda count: count > 1].index.tolist()
    notes += [
        *listed("Missing, unreadable or empty", videos["path"][content == ""].tolist()),
        *listed("The same content in two official splits, which are kept", leaks),
        *listed("The same content as both real and fake", _spanning(videos, content, "label")),
        *listed(f"Groups that the {split_source} splits part, so that they share footage", crossing),
        *_about_splits(videos, before, drawn, seed),
        *_about_leaks(videos[before.isin(["", "train"])], listing, drawn),
    ]
    return Catalog(videos, notes)


def draw_splits(
    videos: pd.DataFrame, listing: Listing, ties: list[pd.Series], *, seed: int, val: float, test: float
) -> tuple[pd.Series, list[str]]:
    """Return every video's split, and the names of the splits that were drawn.

    Videos that share a group, a block or a value in one of `ties` go into the same split.
    """
    given = set(videos["split"])
    shares = {"val": val, "test": test}
    shares = {split: shares[split] for split in listing.drawable if split not in given and shares[split] > 0}
    blocks = videos["id"].map(lambda key: listing.blocks.get(key, ""))
    return fill_splits(videos, [videos["group"].str.casefold(), *ties, blocks], shares, seed), list(shares)


def check_listing(name: str, listing: Listing) -> None:
    """Validate what `read` returned, since a plug-in's mistake could mislabel or lose videos."""
    if not isinstance(listing, Listing):
        raise InputError(
            f"datasets.{name}: `read` must return Listing(videos), not {type(listing).__name__}."
        )
    if not isinstance(listing.videos, list) or not all(isinstance(video, Video) for video in listing.videos):
        raise InputError(f"datasets.{name}: `read` must give Listing a list of Video.")
    seen = set()
    for video in listing.videos:
        if not all(isinstance(text, str) and text for text in (video.id, video.path, video.group)):
            problem = "an id, path or group that is empty or is not a string"
        elif not all(isinstance(text, str) for text in (video.method, video.original, video.mask)):
            problem = 'a method, original or mask that is not a string. Write "" where there is none'
        elif video.label not in (REAL, FAKE) or isinstance(video.label, bool):
            problem = f"the label {video.label!r}, where fakeline.REAL or fakeline.FAKE is expected"
        elif video.split and video.split not in SPLITS:
            problem = f"the split {video.split!r}, where train, val, test or None is expected"
        elif (video.id, video.quality) in seen:
            problem = "the same id as another video"
        else:
            seen.add((video.id, video.quality))
            continue
        raise InputError(f"datasets.{name}: `read` gives {video.path} {problem}.")


def _is_text(name: str) -> bool:
    return name.encode(errors="replace").decode() == name


def _table(records: list[Video], listing: Listing, base: Path, store: Path, name: str) -> pd.DataFrame:
    records, memo = (
        sorted(records, key=lambda video: (video.id, video.quality)),
        store / f"hashes-{name}.jsonl",
    )
    unknown = [video for video in records if video.id not in listing.contents]
    of_folders = iter(
        hash_folders([base / video.path for video in unknown if video.kind == "sequence"], store)
    )
    files = [base / video.path for video in unknown if video.kind != "sequence"]
    hashed = zip(hash_files(files, memo), files, strict=True)
    of_files = ((value, file.stat().st_size if value else 0) for value, file in hashed)
    contents = [
        listing.contents.get(v.id) or next(of_folders if v.kind == "sequence" else of_files) for v in records
    ]
    columns = {field.name: [getattr(video, field.name) for video in records] for field in fields(Video)}
    columns["split"] = [split or "" for split in columns["split"]]
    masks = sorted({video.mask for video in records} - {""})
    mask_hashes = dict(
        zip(masks, hash_files([base / mask for mask in masks], memo) if masks else [], strict=True)
    )
    columns["mask_hash"] = [mask_hashes.get(video.mask, "") for video in records]
    return pd.DataFrame(columns | {"hash": [c[0] for c in contents], "bytes": [c[1] for c in contents]})


def _spanning(videos: pd.DataFrame, content: pd.Series, column: str) -> list[str]:
    """Describe each set of files that have the same content but differ in `column`."""
    copies = videos[(content != "") & content.duplicated(keep=False)]
    copies = copies[copies.groupby("hash")[column].transform("nunique") > 1]
    names = copies["path"] + copies["member"].where(copies["member"] == "", ":" + copies["member"])
    names += " (" + copies["split"] + ")"
    return [" = ".join(same) for _, same in names.groupby(copies["hash"])]


def _about_leaks(pool: pd.DataFrame, listing: Listing, drawn: list[str]) -> Iterator[str]:
    fakes = pool["id"][pool["label"] == FAKE]
    unmatched = fakes.isin(listing.unmatched).sum()
    if 2 * unmatched > len(fakes) and pool["split"].isin(drawn).any():
        yield (
            f"{MAY_LEAK}: {unmatched:,} of {len(fakes):,} fakes match no real video, so a fake and its "
            "original can be in different splits. Give a CSV with an original, group or split column."
        )


def _about_splits(videos: pd.DataFrame, before: pd.Series, drawn: list[str], seed: int) -> Iterator[str]:
    drawn = [split for split in drawn if (videos["split"] == split).any()]
    if drawn:
        counts = " and ".join(f"{split} ({(videos['split'] == split).sum():,})" for split in drawn)
        yield f"Not given by the dataset, so drawn by group with seed {seed}: {counts}."
    for split in sorted({"val", "test"} - set(drawn)):
        followers = videos["id"][(before == "") & (videos["split"] == split)].tolist()
        yield from listed(
            f"Given no split, and put in {split} with a video of their group or content", followers
        )
    for split in SPLITS:
        labels = set(videos["label"][videos["split"] == split])
        if not labels:
            yield f"The {split} split is empty."
        elif labels != {REAL, FAKE}:
            yield f"The {split} split has no {'fake' if REAL in labels else 'real'} videos."
