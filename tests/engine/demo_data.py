"""The demo's high-quality FF++ videos, cropped as the pipeline crops them."""

from dataclasses import replace

import pandas as pd
from joblib import Parallel, delayed

from fakeline.pipeline.core.files import read_json
from fakeline.pipeline.demo.layouts import ffpp
from fakeline.pipeline.preprocess.crop import CropSettings
from fakeline.pipeline.preprocess.folder import extract
from fakeline.pipeline.video.selection import Selection

PEOPLE, FRAMES = 180, 6


def build(folder, detector):
    """The index of the shard folder `folder/crops`, with `id`, `label`, `group` and `split`."""
    root = folder / "videos"
    takes = [
        replace(take, outputs=[output for output in take.outputs if "c23" in output.path.parts])
        for take in ffpp(root, PEOPLE)
    ]
    Parallel(-1)(delayed(take.run)(0, FRAMES) for take in takes)
    settings = CropSettings(Selection(1), detector, scenes=FRAMES)
    rows = extract(root, folder / "crops", settings).index
    people = pd.DataFrame(
        {"person": person, "group": pair[0], "split": split}
        for split in ("train", "val", "test")
        for pair in read_json(root / "splits" / f"{split}.json")
        for person in pair
    )
    return rows.assign(
        id=rows["path"],
        label=rows["path"].str.startswith("manipulated").astype(int),
        person=rows["path"].str.extract(r"/(\d+)[_.]")[0],
    ).merge(people, on="person")
