"""What the finished shard folder holds."""

import pandas as pd

from fakeline.pipeline.core.files import read_json
from fakeline.pipeline.core.text import counted, size
from fakeline.pipeline.report.pages.charts import CLASSES
from fakeline.pipeline.shards.columns import SCENE, SCENE_BOX, SCENE_SIZE

from ..cases import class_counts, list_suspects
from ..page import Mark, Page
from ..pictures import FRAME, OTHER, SUBJECT, placed, read_crops, shot, spread, spread_rows, thumbnails
from ..request import Request
from ..stored import DatasetOutputs
from ..suspects import COLUMNS as MEASURED
from ..suspects import Suspicion, measure_tracks, suspicions
from ..tables import rows_of_videos, whole_videos
from .align import show_tracks

COLUMNS = ["id", "variant", "label", "frame", "track", "subject", "shard", "row", *SCENE_BOX]
MOST_VARIANTS = 4


def overview(page: Page, data: DatasetOutputs, request: Request) -> None:
    folder, videos = data.folder("shard"), data.videos("shard")
    measures, places = [], []
    for rows in whole_videos(folder / "index.parquet", [*MEASURED, "shard", SCENE_BOX[0]]):
        measures.append(measure_tracks(rows))
        places.append(_places(rows))
    stored = pd.concat(places)
    parts = stored.groupby(["shard", "variant"]).agg(
        videos=("id", "size"), crops=("crops", "sum"), scenes=("scenes", "sum")
    )
    parts = parts.reset_index().rename(columns={"shard": "part"})
    sizes = {part: (folder / part).stat().st_size for part in parts["part"] if (folder / part).is_file()}
    page.say(
        f"{counted(videos['crops'].sum(), 'crop')} in {counted(parts['part'].nunique(), 'part')}, "
        f"{size(sum(sizes.values()))}."
    )
    if lost := parts["part"][~parts["part"].isin(sizes)].tolist():
        page.warn(
            f"{counted(len(lost), 'part')} that the index names cannot be found, first {folder / lost[0]}."
        )

    unused = videos[videos["id"].isin(read_json(folder / "dataset.json")["not_trained_on"])].drop_duplicates(
        "id"
    )
    unclear = Suspicion(
        "Not trained on", unused.assign(finding="not trained on, as the forged face is unclear")
    )
    list_suspects(page, [*suspicions(videos, pd.concat(measures)), unclear])

    page.heading("Videos kept")
    usable = videos[videos["status"] == "ok"]
    crops = usable.groupby(["variant", "split"])["crops"].sum().to_numpy()
    page.table(class_counts(usable, ["variant", "split"]).assign(crops=crops), bars=True)
    page.heading("Parts")
    page.table(
        parts.assign(size=[size(sizes[part]) if part in sizes else "missing" for part in parts["part"]])
    )

    page.heading("Contents")
    variants = spread(usable["variant"].unique().tolist(), MOST_VARIANTS)
    classes = usable[usable["variant"].isin(variants)].groupby(["variant", "label"], sort=False)
    chosen = {key: spread_rows(own, 9)["id"] for key, own in classes}
    scenic = spread_rows(stored[stored["scenes"] > 0], 4)["id"]
    faces = _faces(data, pd.concat([*chosen.values(), scenic]).tolist())
    for (variant, label), ids in sorted(chosen.items()):
        own = faces[faces["subject"] & (faces["variant"] == variant) & faces["id"].isin(ids)]
        shots = thumbnails(page, folder, own.drop_duplicates("id"), "{row.id}", 128)
        page.gallery(
            f"{variant}, {CLASSES[label]}",
            shots,
            f"{len(shots)} of {counted(classes.size()[variant, label], 'video')}",
        )
    _show_scenes(page, data, faces[faces["id"].isin(scenic)], ["id"])


def one_video(page: Page, data: DatasetOutputs, video: str, request: Request) -> bool:
    faces = _faces(data, [video])
    if faces.empty:
        return False
    page.heading("Where it is stored")
    page.table(_places(faces).drop(columns="id").rename(columns={"shard": "part"}))
    for variant in spread(faces["variant"].unique().tolist(), MOST_VARIANTS):
        page.heading(f"Crops in {variant}")
        show_tracks(page, data, "shard", faces[faces["variant"] == variant])
    _show_scenes(page, data, faces, ["frame"])
    return True


def _faces(data: DatasetOutputs, ids: list[str]) -> pd.DataFrame:
    return rows_of_videos(data.folder("shard") / "index.parquet", "index", ids, COLUMNS)


def _places(faces: pd.DataFrame) -> pd.DataFrame:
    faces = faces.assign(scene=faces["frame"].where(faces[SCENE_BOX[0]].notna()))
    grouped = faces.groupby(["id", "variant", "shard"], sort=False)
    return grouped.agg(crops=("frame", "size"), scenes=("scene", "nunique")).reset_index()


def _show_scenes(page: Page, data: DatasetOutputs, faces: pd.DataFrame, one_per: list[str]) -> None:
    faces, shots = faces[faces[SCENE_BOX[0]].notna()], []
    for row, image in read_crops(
        page, data.folder("shard"), SCENE, spread_rows(faces.drop_duplicates(one_per), 4)
    ):
        same = faces[
            (faces["id"] == row.id) & (faces["variant"] == row.variant) & (faces["frame"] == row.frame)
        ]
        marks = [
            Mark(
                str(face["track"]),
                SUBJECT if face["subject"] else OTHER,
                placed(face[list(SCENE_BOX)], FRAME / SCENE_SIZE),
            )
            for _, face in same.iterrows()
        ]
        shots.append(shot(image, f"{row.id}, frame {row.frame}", marks, FRAME))
    if shots:
        page.gallery("Scenes", shots, "whole frames for box detectors, with model-labelled boxes")
