"""Which face of a training video carries its label. Validation and test videos never come here."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from .masks import Centres


def single_faces(index: pd.DataFrame) -> pd.Series:
    """The rows of videos that never show two faces. In the others, which one is forged is unknown."""
    return index["subject"] & (index.groupby(["variant", "id"])["faces"].transform("max") == 1)


def masked_faces(
    index: pd.DataFrame, videos: pd.DataFrame, read_masks: Callable[[Sequence[str]], Sequence[Centres | None]]
) -> pd.Series:
    """The rows of the one person whom the masks show forged, in an original and all its fakes.

    Masks are read only where there is a choice of faces. Without a mask the subject stays.
    """
    videos = videos.drop_duplicates("id").set_index("id")
    family = videos["original"].where(videos["original"] != "", videos.index)
    crowded = family[index["id"][~index["subject"]].unique()]
    masks = videos["mask"][family.isin(crowded) & (videos["mask"] != "")]
    centres = pd.Series(read_masks(masks.tolist()), masks.index, dtype=object)
    centres = centres[centres.map(bool).astype(bool)]

    chosen = index["subject"].copy()
    families = index["id"].map(family)
    in_doubt = families.isin(family[centres.index])
    by_family = {original: group.to_dict() for original, group in centres.groupby(family)}
    for (_, original), rows in index[in_doubt].groupby([index["variant"], families]):
        if rows["subject"].all():  # the choice of faces is in another variant, which has no say here
            continue
        own_masks = by_family[original]
        real = rows[rows["id"] == original]
        persons = {fake: _tracks_under(real, mask) for fake, mask in own_masks.items()}
        # A short mask misses the person's later tracks, so sharing one track is being the same person.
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
    """The tracks that mostly hold the mask's centre. Where a mask ends early, its last centre stands."""
    frames, xs, ys = np.array(centres).T
    x = np.interp(faces["frame"], frames, xs) + faces["width"] / 2
    y = np.interp(faces["frame"], frames, ys) + faces["height"] / 2
    inside = x.between(faces["x0"], faces["x1"]) & y.between(faces["y0"], faces["y1"])
    share = inside.groupby(faces["track"]).mean()
    return frozenset(share.index[share > 0.5])
