"""The last catalog of each dataset's folder, saved in the store.

It shows which videos have gone missing since, and replaces a dataset that is not on this machine.
"""

import os
import posixpath
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import pandas as pd

from ..core.files import digest, read_json, write_json
from ..core.memo import Memo
from .catalog import Catalog
from .layout import base_folder

ABOUT = "about.json"  # written last


@dataclass(frozen=True)
class SavedCatalog:
    folder: Path

    @classmethod
    def of(cls, store: Path, name: str, root: str) -> Self:
        """Locate the saved catalog. `root` is the dataset's path as written in the settings."""
        return cls(store / "catalogs" / name / digest(root))

    @property
    def about(self) -> dict[str, Any]:
        """The catalog's metadata, or {} if none is saved.

        `base` is the folder where the videos were seen. It is "" if the stages may run without the videos.
        """
        return read_json(self.folder / ABOUT) if (self.folder / ABOUT).exists() else {}

    @property
    def catalog(self) -> Catalog:
        return Catalog.read(self.folder)

    def keep(self, catalog: Catalog, about: dict[str, Any]) -> None:
        catalog.write(self.folder)
        write_json(self.folder / ABOUT, about)

    def others(self) -> list[Self]:
        """Return the saved catalogs of this dataset's other non-synthetic roots, the latest first."""
        files = sorted(self.folder.parent.glob(f"*/{ABOUT}"), key=lambda file: -file.stat().st_mtime)
        found = (type(self)(file.parent) for file in files if file.parent != self.folder)
        return [each for each in found if not each.about["synthetic"]]

    def gone(self, videos: pd.DataFrame, root: Path) -> list[str]:
        """List the saved files that `videos` lacks, except those renamed or clearly dropped on purpose."""
        before, now = _files(self.catalog.videos), _files(videos)
        renamed = now["hash"][~now.index.isin(before.index)]
        lacking = before[~before.index.isin(now.index) & ~before["hash"].isin(renamed)]
        base, listed = base_folder(root).absolute(), set(videos["path"])
        old = Path(self.about["base"] or base)

        def dropped_on_purpose(path: str) -> bool:
            taken_off_the_list = root.is_file() and path not in listed and os.access(base / path, os.R_OK)
            # Or left behind when the dataset was copied.
            return taken_off_the_list or (old != base and os.access(old / path, os.R_OK))

        folders = {posixpath.dirname(path) for path in listed}

        def regrouped(path: str) -> bool:
            """Whether stills are now read as one folder of frames, or the reverse."""
            return (posixpath.dirname(path) in listed or path in folders) and os.access(base / path, os.R_OK)

        return [
            f"{path} {member}".rstrip()
            for path, member in lacking.index
            if not (dropped_on_purpose(path) or regrouped(path))
        ]

    def contents(self) -> dict[str, tuple[str, int]]:
        """Return the hash and size of every video that this catalog has ever listed, by id."""
        known, videos = Memo(self.folder / "contents.jsonl"), self.catalog.videos.itertuples()
        known.update({video.id: [video.hash, video.bytes] for video in videos if video.hash})
        return {key: (sha256, size) for key, (sha256, size) in known.values.items()}


def _files(videos: pd.DataFrame) -> pd.DataFrame:
    """The `hash` of each video and mask that could be read, by path and member."""
    masks = pd.DataFrame({"path": videos["mask"], "member": "", "hash": videos["mask_hash"]})
    files = pd.concat([videos.loc[videos["bytes"] > 0, masks.columns], masks[masks["hash"] != ""]])
    return files.drop_duplicates(["path", "member"]).set_index(["path", "member"])
