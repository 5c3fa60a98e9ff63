"""Finding the video or run that a user means."""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from difflib import get_close_matches
from pathlib import Path

import pandas as pd

from fakeline.pipeline.core.errors import InputError
from fakeline.pipeline.core.notes import first_few

from .stored import DatasetOutputs

SUGGESTIONS = 5


def find_video(typed: str, datasets: Collection[DatasetOutputs], folder: Path) -> tuple[DatasetOutputs, str]:
    """Return the dataset and id of the video that the user typed.

    A path may be relative to the dataset, or to `folder`.
    """
    catalogued = {data.name: data for data in datasets if data.has("catalog")}
    if not catalogued:
        raise InputError("No video is known here, since `catalog` has listed none. Run `dvc repro`.")
    typed = os.fsencode(typed).decode(errors="backslashreplace")
    files = pd.concat(
        data.catalog[["id", "path", "member"]].assign(
            dataset=name, here=data.catalog["path"].isin(_within(folder / typed, data.root))
        )
        for name, data in catalogued.items()
    )
    dataset, video = match_video(typed, files)
    return catalogued[dataset], video


def match_video(typed: str, files: pd.DataFrame) -> tuple[str, str]:
    """Return the dataset and id of the one video that matches, or raise InputError with suggestions.

    `files` has the columns `dataset`, `id`, `path`, `member` and `here`, which is whether `typed` is a path
    to that file.
    """
    for matching in _matches_from_strict_to_loose(typed, files):
        found = files[matching].drop_duplicates(["dataset", "id"])
        if len(found) == 1:
            return found["dataset"].item(), found["id"].item()
        if len(found):
            several = found["dataset"].nunique() > 1
            names = found["id"] + " (" + found["dataset"] + ")" if several else found["id"]
            advice = "Give a whole id" + ", or add --dataset" * several
            raise InputError(f"{typed} fits {len(found):,} videos: {first_few(names.tolist(), 8)}. {advice}.")
    ids = files["id"].drop_duplicates()
    stems = dict(zip(_stem(ids).str.lower(), ids, strict=True))
    names = {word: video for stem, video in stems.items() for word in re.split(r"\W+", stem)} | stems
    close = get_close_matches(Path(typed).stem.lower(), names, SUGGESTIONS)
    near = dict.fromkeys(names[name] for name in close)
    hint = f"Did you mean {', '.join(near)}?" if near else f"Ids look like {', '.join(ids.head(3))}."
    raise InputError(f"No video of {', '.join(files['dataset'].unique())} fits {typed}. {hint}")


def match_runs(typed: str, runs: dict[str, str]) -> list[str]:
    """Return the runs that match: by exact name, else by detector, else by a part of the name.

    `runs` maps each run to its detector.
    """
    if typed in runs:
        return [typed]
    if found := [run for run in runs if runs[run] == typed] or [run for run in runs if typed in run]:
        return found
    near = get_close_matches(typed, [*runs, *set(runs.values())], SUGGESTIONS)
    hint = f"Did you mean {', '.join(near)}?" if near else f"The runs are: {first_few(runs) or 'none yet'}."
    raise InputError(f"No run fits {typed}. {hint}")


def _matches_from_strict_to_loose(typed: str, files: pd.DataFrame) -> Iterator[pd.Series]:
    yield files["id"] == typed
    yield files["here"]
    paths = (files["path"] + "/" + files["member"]).str.removesuffix("/")
    yield paths == typed
    part, paths, ids = typed.replace("\\", "/").lower(), paths.str.lower(), files["id"].str.lower()
    yield (
        ("/" + ids).str.endswith(f"/{part}") | ("/" + paths).str.endswith(f"/{part}") | (_stem(paths) == part)
    )
    yield ids.str.contains(part, regex=False) | paths.str.contains(part, regex=False)


def _stem(paths: pd.Series) -> pd.Series:
    return paths.str.replace(r"^.*/|\.[^./]*$", "", regex=True)


def _within(path: Path, root: Path | None) -> list[str]:
    """Return the path relative to `root`, both with and without resolving symlinks, if it lies inside."""
    pairs: Iterable[tuple[Path, Path]] = (
        ((Path(os.path.normpath(path)), root), (path.resolve(), root.resolve())) if root else ()
    )
    return [file.relative_to(base).as_posix() for file, base in pairs if file.is_relative_to(base)]
