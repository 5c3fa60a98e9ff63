"""A dataset that the settings name: its videos or, if they are not on this machine, their last catalog."""

import inspect
import os
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from ..core.errors import InputError
from ..core.notes import first_few, suggest
from .catalog import Catalog, build_catalog, check_listing
from .dataset import Dataset, Listing
from .layout import base_folder
from .registry import (
    OTHER_FORMS,
    check_root,
    declaration,
    describe_root,
    implied_options,
    is_layout,
    layout_by_name,
    recognised_layouts,
)
from .saved import SavedCatalog
from .walk import walk


@dataclass(frozen=True)
class DatasetSource:
    name: str
    root: Path
    store: Path
    settings: dict[str, Any]  # as written: its `root`, whether that is `synthetic`, and the `splits`
    options: dict[str, Any] = field(default_factory=dict)  # keyword arguments for the dataset's `read`
    named_layout: str | None = None  # if the settings say which layout it has
    # FaceForensics++'s root and split files, if they are set. Some datasets build on them.
    ffpp: tuple[Path | None, Path | None] = (None, None)

    @cached_property
    def layout(self) -> str:
        """The layout named in the settings, else the one named like the dataset, else the detected one."""
        if self.named_layout:
            return self.named_layout
        before = self.saved.about.get("layout")
        if is_layout(self.name.lower()):
            return layout_by_name(self.name.lower(), self.root, before)
        found = recognised_layouts(self.root)
        if before and (before in found or not found):  # its videos may be on another machine
            return before
        if len(found) == 1:
            return found[0]
        if not self.root.exists():
            raise InputError(f"datasets.{self.name} is {self.root}, {describe_root(self.root)}")
        problem = f"which fits {' and '.join(found)}." if found else describe_root(self.root)
        raise InputError(
            f"datasets.{self.name} is {self.root}, {problem} Its layout cannot be told. Name it, as in "
            f"`{self.name}: {{path: ..., layout: {(found or ['own'])[0]}}}`, list its videos in a CSV file, "
            f"or write plugins/{self.name.lower()}.py."
        )

    @cached_property
    def dataset(self) -> Dataset:
        dataset = declaration(self.name.lower(), self.layout)
        known = list(inspect.signature(dataset.read).parameters)[2:]
        for option in self.options.keys() - known:
            advice = suggest(option, ["path", "layout", "cropped", *known])
            raise InputError(f"params.yaml: {self.name} has no setting {option}. {advice}")
        return dataset

    @property
    def title(self) -> str:
        name = self.name.lower()
        published = name == self.layout or (self.layout in OTHER_FORMS and is_layout(name))
        return self.dataset.title if published else self.name

    @property
    def arguments(self) -> dict[str, Any]:
        """The options, with those that other settings imply."""
        return implied_options(self.name, self.layout, *self.ffpp) | self.options

    def forgery_methods(self) -> Counter[str]:
        """Count the videos of each forgery method. Declared methods are not counted, and get 1 each."""
        declared = self.dataset.methods
        if self.settings["synthetic"]:
            methods = list(self.dataset.demo_methods or ())
        elif declared is not None and not callable(declared):
            methods = list(declared.values())
        elif self.from_shards:
            methods = self.catalog().videos["method"].tolist()
        else:
            self.check()
            if declared is None:
                methods = self.catalog().videos["method"].tolist()
            else:
                methods = self._call(declared, self.root)
        return Counter(filter(None, methods))

    @property
    def saved(self) -> SavedCatalog:
        return SavedCatalog.of(self.store, self.name, self.settings["root"])

    @property
    def shares(self) -> dict[str, Any]:
        return {key: self.settings["splits"][key] for key in ("seed", "val", "test")}

    @cached_property
    def from_shards(self) -> bool:
        """Whether only the shards are here and no video, as after `dvc pull` or `accept-missing`."""
        return self.saved.about.get("base") == "" and not self._has_videos()

    @cached_property
    def only_c40(self) -> bool:
        """Whether the download lacks the videos that the variant hq is made from."""
        if self.settings["synthetic"] or not self.dataset.only_c40:
            return False
        if self.from_shards:
            return bool((self.saved.catalog.videos["quality"] == "c40").all())
        return self._call(self.dataset.only_c40, self.root, self.store)

    def _call(self, function: Callable[..., Any], *paths: Path) -> Any:
        """Call one of the dataset's functions, with the options if it takes any."""
        takes_options = len(inspect.signature(function).parameters) > len(paths)
        return function(*paths, **self.arguments if takes_options else {})

    def check(self) -> None:
        """Raise InputError for problems that can be found without reading a video."""
        if self.from_shards:
            if not self.root.is_file() and self.saved.about["splits"] != self.settings["splits"]:
                raise InputError(f"Other splits of {self.name} need its videos, and {self.root} has none.")
            return
        try:
            check_root(self.name, self.root, self.layout, **self.arguments)
        except InputError as error:
            if self.saved.about and not self._has_videos():
                advice = f"To go on from its shards alone: fakeline accept-missing {self.name}"
                raise InputError(f"{error}\n{advice}") from None
            raise

    def listing(self) -> Listing:
        listing = self.dataset.read(self.root, self.store, **self.arguments)
        check_listing(self.name, listing)
        return listing

    def catalog(self, listing: Listing | None = None) -> Catalog:
        """Build the catalog. Raises InputError if videos that were there before are gone."""
        catalog = self._catalog(listing)
        if gone := self._gone(catalog):
            raise InputError(
                f"{self.name}: files that were in {self.root} are gone or cannot be used ({len(gone):,}): "
                f"{first_few(gone)}. Is their disk mounted? "
                f"If you meant it: fakeline accept-missing {self.name}"
            )
        base, paths = base_folder(self.root), catalog.videos["path"]
        if not self.from_shards and not any(os.path.lexists(base / path) for path in paths):
            raise InputError(f"datasets.{self.name}: none of its files is there, such as {base / paths[0]}.")
        return catalog

    def save(self, catalog: Catalog, **more: Any) -> None:
        base = "" if self.from_shards else str(base_folder(self.root).absolute())
        self.saved.keep(
            catalog, self.saved.about | self.settings | more | {"base": base, "layout": self.layout}
        )

    def accept_missing(self) -> str:
        """Accept that the missing videos are gone. Returns a sentence for the user about the effect."""
        if (about := self.saved.about) and not self._has_videos():
            self.saved.keep(self.saved.catalog, about | {"base": ""})
            return f"{self.name}: {self.root} has no videos, so the stages will work from its shards."
        catalog = self._catalog(None)
        gone = self._gone(catalog)
        self.save(catalog)
        if not gone:
            return f"{self.name}: nothing is gone."
        return f"{self.name}: the stages will do without these ({len(gone):,}): {first_few(gone)}."

    def _catalog(self, listing: Listing | None) -> Catalog:
        if listing is None:
            self.check()
            if self.from_shards and not self.root.is_file():
                return self.saved.catalog
            listing = self.listing()
        if self.from_shards:  # a CSV file can still be corrected when its videos are absent
            listing.contents = self.saved.contents()
            # Only the files could tell where the list's paths start, and which of them are folders.
            seen = {video.id: video for video in self.saved.catalog.videos.itertuples()}
            listing.videos = [
                replace(video, path=seen[video.id].path, kind=seen[video.id].kind)
                if video.id in seen
                else video
                for video in listing.videos
            ]
        return build_catalog(self.name, self.root, self.store, listing, **self.shares)

    def _gone(self, catalog: Catalog) -> list[str]:
        """List the files missing since this root's last catalog.

        A new root is compared with the latest catalog that shares videos with it.
        """
        if self.from_shards or self.settings["synthetic"]:
            return []
        hashes = catalog.videos["hash"][catalog.videos["bytes"] > 0]
        related = (each for each in self.saved.others() if each.catalog.videos["hash"].isin(hashes).any())
        before = self.saved if self.saved.about else next(related, None)
        return before.gone(catalog.videos, self.root) if before else []

    def _has_videos(self) -> bool:
        if self.root.is_file():
            paths = (video.path for video in self.listing().videos)
        else:
            suffixes = tuple(self.dataset.suffixes)
            found = walk(self.root) if self.root.is_dir() else ()
            paths = (path for path in found if path.lower().endswith(suffixes))
        base = base_folder(self.root)
        return any(os.path.exists(base / path) for path in paths)  # noqa: PTH110 (never raises)
