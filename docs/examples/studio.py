"""A dataset that is one folder of NAME.mp4 and NAME-forged.mp4."""

from pathlib import Path

import fakeline


def read(root: Path, store: Path) -> fakeline.Listing:
    videos = []
    for path in sorted(root.glob("*.mp4")):
        source = path.stem.removesuffix("-forged")
        label = fakeline.REAL if source == path.stem else fakeline.FAKE
        # A real video and its fake share a group, so they always land in the same split.
        videos.append(fakeline.Video(id=path.stem, path=path.name, label=label, group=source))
    return fakeline.Listing(videos)


DATASET = fakeline.Dataset(title="Studio", read=read, expected="NAME.mp4 and NAME-forged.mp4 in one folder")
