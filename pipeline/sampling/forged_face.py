"""Choosing which face of a video carries its label. The masks of test videos are never read."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from .masks import Centres


def single_faces(index: pd.DataFrame) -> pd.Series:
    """Mark the rows of videos that never show two faces. In other videos, the forged face is unknown."""
    return index["subject"] & (index.groupby(["variant", "id"])["faces"].transform("max") == 1)


def held_out_faces(index: pd.DataFrame, chosen: pd.Series) -> pd.DataFrame:
    """Return the columns `masked` and `unclear`. `chosen` marks the faces known to carry their video's label.

    `masked` marks them where they are not just the subject. `unclear` marks all rows of a fake with none.
    """
    video = [index["variant"], index["id"]]
    other = (chosen != index["subject"]).groupby(video).transform("any")
    known = chosen.groupby(video).transform("any")
    return pd.DataFrame({"masked": chosen & other, "unclear": ~known & (index["label"] == 1)})


def masked_faces(
    index: pd.DataFrame, videos: pd.DataFrame, read_masks: Callable[[Sequence[str]], Sequence[Centres | None]]
) -> pd.Series:
    """Mark the rows of the person whom the masks show as forged, in an original and all its fakes.

    Masks are read only where there are several faces. Without a mask, the subject is marked.
    """
    videos = videos.drop_duplicates("id").set_index("id")
    family = videos["original"].where(videos["original"] != "", videos.index)
    crowded = family[index["id"][~index["subject"]].unique()]
    masks = videos["mask"][family.isin(crowded) & (videos["mask"] != "")]
    centres = pd.Series(read_masks(masks.tolist()), masks.index, dtype=object)
    centres = centres[centres.map(bool).astype(bool)]

    chosen = index["subject"].copy()
    families = index["id"].map(family)
    ambiguous = families.isin(family[centres.index])
    by_family = {original: group.to_dict() for original, group in centres.groupby(family)}
    for (_, original), rows in index[ambiguous].groupby([index["variant"], families]):
        if rows["subject"].all():  # only another variant has several faces
            continue
        own_masks = by_family[original]
        real = rows[rows["id"] == original]
        persons = {fake: _tracks_under(real, mask) for fake, mask in own_masks.items()}
        # A short mask misses the person's later tracks, so one shared track is enough to be the same person.
        votes = Counter(track for tracks in persons.values() for track in tracks)
        main = max(votes, key=lambda track: (votes[track], -track), default=None)
        agreeing = [fake for fake, tracks in persons.items() if main is None or main in tracks]
        shared_mask = max((own_masks[fake] for fake in agreeing), key=len)
        for video, faces in rows.groupby("id"):
            tracks = _tracks_under(faces, own_masks.get(video, shared_mask))
            # A fake of another person would pair a forged face with somebody else's real one.
            chosen[faces.index] = faces["track"].isin(tracks) & (video in agreeing or video not in own_masks)
    return chosen


def _tracks_under(faces: pd.DataFrame, centres: Centres) -> frozenset[int]:
    """Return the tracks whose box contains the mask's centre in most frames.

    If the mask ends early, its last centre is used for the remaining frames.
    """
    frames, xs, ys = np.array(centres).T
    x = np.interp(faces["frame"], frames, xs) + faces["width"] / 2
    y = np.interp(faces["frame"], frames, ys) + faces["height"] / 2
    inside = x.between(faces["x0"], faces["x1"]) & y.between(faces["y0"], faces["y1"])
    share = inside.groupby(faces["track"]).mean()
    return frozenset(share.index[share > 0.5])
