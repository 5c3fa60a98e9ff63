"""Drawing the splits that a dataset does not give."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ..core.files import digest
from .record import FAKE, REAL

BOTH, ONLY_REAL, ONLY_FAKE = frozenset({REAL, FAKE}), frozenset({REAL}), frozenset({FAKE})


@dataclass(frozen=True, eq=False)
class Unit:
    """Rows that must go into the same split."""

    name: str
    rows: list[int]
    labels: frozenset[int]


def fill_splits(
    videos: pd.DataFrame, ties: list[pd.Series], shares: dict[str, float], seed: int
) -> pd.Series:
    """A split for every row of `videos`, which has the columns group, label and split ("" where not given).

    Rows stay together if they have the same value, other than "", in any of `ties`. Each split in
    `shares` is drawn as that share of the rows that are in train or have no split.
    """
    splits = videos["split"].copy()
    related = _components(ties)
    for given in ("test", "val"):
        splits[(splits == "") & related.isin(related[splits == given])] = given
    pool = splits.isin(["", "train"])
    splits[pool] = "train"
    for split, units in _draw(_units(videos[pool], related[pool]), shares, seed).items():
        splits.loc[[row for unit in units for row in unit.rows]] = split
    return splits


def _components(ties: list[pd.Series]) -> pd.Series:
    """Number the sets of rows that are tied, directly or through others."""
    index = ties[0].index
    rows = pd.Series(np.arange(len(index)), index)
    starts = np.concatenate([rows[tie != ""] for tie in ties])
    ends = np.concatenate([rows.groupby(tie).transform("first")[tie != ""] for tie in ties])
    graph = coo_array((np.ones(len(starts)), (starts, ends)), shape=(len(rows), len(rows)))
    return pd.Series(connected_components(graph, directed=False)[1], index)


def _units(videos: pd.DataFrame, related: pd.Series) -> list[Unit]:
    members = defaultdict(list)
    columns = videos.index, videos["group"].tolist(), videos["label"].tolist()
    for component, *member in zip(related, *columns, strict=True):
        members[component].append(member)
    units = []
    for found in members.values():
        rows, groups, labels = zip(*found, strict=True)
        units.append(Unit(min(groups), list(rows), frozenset(labels)))
    return units


def _draw(units: list[Unit], shares: dict[str, float], seed: int) -> dict[str, list[Unit]]:
    """Give every split both classes if the units allow it, then bring each kind of unit near its share."""
    units = sorted(units, key=lambda unit: digest(seed, unit.name))
    left = {kind: [unit for unit in units if unit.labels == kind] for kind in (BOTH, ONLY_REAL, ONLY_FAKE)}
    totals = {kind: _size(found) for kind, found in left.items()}
    covers = [[BOTH], [ONLY_REAL, ONLY_FAKE]]

    # Reserve the largest units for train, since they would swamp a small split.
    for kind in covers[0] if left[BOTH] else covers[1]:
        if left[kind]:
            left[kind].remove(max(reversed(left[kind]), key=lambda unit: len(unit.rows)))
    drawn: dict[str, list[Unit]] = {split: [] for split in sorted(shares)}  # test before val
    for split in drawn:
        room = shares[split] * sum(totals.values())
        if possible := [cover for cover in covers if all(left[kind] for kind in cover)]:
            cover = min(possible, key=lambda cover: max(room, _size([left[kind][0] for kind in cover])))
            drawn[split] = [left[kind].pop(0) for kind in cover]
    for split, taken in drawn.items():
        for kind in left:
            room = shares[split] * totals[kind] - _size([unit for unit in taken if unit.labels == kind])
            passed = []
            for unit in left[kind]:
                if len(unit.rows) < 2 * room:  # taking it comes nearer to the share than leaving it
                    taken.append(unit)
                    room -= len(unit.rows)
                else:
                    passed.append(unit)
            left[kind] = passed
    return drawn


def _size(units: list[Unit]) -> int:
    return sum(len(unit.rows) for unit in units)
