"""A dataset that the settings name: its videos or, if they are not on this machine, their last catalog."""

import os
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from ..errors import InputError
from . import adapter_of, base_folder, check_root
from .adapter import Listing
from .catalog import Catalog, build_catalog
from .notes import some
from .remembered import Remembered
from .walk import walk


@dataclass(frozen=True)
class DatasetSource:
    name: str
    root: Path
    store: Path
    settings: dict[str, Any]  # as written: its `root`, whether that is `synthetic`, and the `splits`
    options: dict[str, Any] = field(default_factory=dict)  # of its adapter

    @property
    def remembered(self) -> Remembered:
        return Remembered.of(self.store, self.name, self.settings["root"])

    @property
    def shares(self) -> dict[str, Any]:
        return {key: self.settings["splits"][key] for key in ("seed", "val", "test")}

    @cached_property
    def from_shards(self) -> bool:
        """Whether it came with `dvc pull`, or the user gave up its videos, and none of them is here."""
        return self.remembered.about.get("base") == "" and not self._has_videos()

    def check(self) -> None:
        """Raise InputError for what can be seen without reading a video."""
        if self.from_shards:
            if not self.root.is_file() and self.remembered.about["splits"] != self.settings["splits"]:
                raise InputError(f"Other splits of {self.name} need its videos, and {self.root} has none.")
            return
        try:
            check_root(self.name, self.root, **self.options)
        except InputError as error:
            if self.remembered.about and not self._has_videos():
                advice = f"To go on from its shards alone: fakeline accept-missing {self.name}"
                raise InputError(f"{error}\n{advice}") from None
            raise

    def listing(self) -> Listing:
        return adapter_of(self.name).read(self.root, self.store, **self.options)

    def catalog(self, listing: Listing | None = None) -> Catalog:
        """Raises InputError if videos that were there before are gone."""
        catalog = self._catalog(listing)
        if gone := self._gone(catalog):
            raise InputError(
                f"{self.name}: files that were in {self.root} are gone or cannot be used ({len(gone):,}): "
                f"{some(gone)}. Is their disk mounted? If you meant it: fakeline accept-missing {self.name}"
            )
        return catalog

    def remember(self, catalog: Catalog, **more: Any) -> None:
        base = "" if self.from_shards else str(base_folder(self.root).absolute())
        self.remembered.keep(catalog, self.remembered.about | self.settings | more | {"base": base})

    def accept_missing(self) -> str:
        """Take the dataset as it is now. Returns a sentence that says what follows."""
        if (about := self.remembered.about) and not self._has_videos():
            self.remembered.keep(self.remembered.catalog, about | {"base": ""})
            return f"{self.name}: {self.root} has no videos, so the stages will work from its shards."
        catalog = self._catalog(None)
        gone = self._gone(catalog)
        self.remember(catalog)
        if not gone:
            return f"{self.name}: nothing is gone."
        return f"{self.name}: the stages will do without these ({len(gone):,}): {some(gone)}."

    def _catalog(self, listing: Listing | None) -> Catalog:
        if listing is None:
            self.check()
            if self.from_shards and not self.root.is_file():
                return self.remembered.catalog
            listing = self.listing()
        if self.from_shards:  # a list that is here without its files may still be corrected
            listing.contents = self.remembered.contents()
        return build_catalog(self.name, self.root, self.store, listing, **self.shares)

    def _gone(self, catalog: Catalog) -> list[str]:
        """Since the last catalog of this folder or, if it is new, of the one that its videos came from."""
        if self.from_shards or self.settings["synthetic"]:
            return []
        hashes = catalog.videos["hash"][catalog.videos["bytes"] > 0]
        related = (
            each for each in self.remembered.others() if each.catalog.videos["hash"].isin(hashes).any()
        )
        before = self.remembered if self.remembered.about else next(related, None)
        return before.gone(catalog.videos, self.root) if before else []

    def _has_videos(self) -> bool:
        if self.root.is_file():
            paths = (video.path for video in self.listing().videos)
        else:
            suffixes = tuple(adapter_of(self.name).SUFFIXES)
            found = walk(self.root) if self.root.is_dir() else ()
            paths = (path for path in found if path.lower().endswith(suffixes))
        return any(os.path.exists(base_folder(self.root) / path) for path in paths)  # noqa: PTH110 (never raises)
