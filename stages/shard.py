"""Gather a dataset's variants into one verified, self-contained shard folder."""

from collections.abc import Sequence

import pandas as pd

from fakeline.pipeline.core.console import say
from fakeline.pipeline.core.files import write_json
from fakeline.pipeline.core.memo import Memo
from fakeline.pipeline.core.notes import listed
from fakeline.pipeline.sampling.draw import HELD_OUT
from fakeline.pipeline.sampling.forged_face import held_out_faces, masked_faces, single_faces
from fakeline.pipeline.sampling.masks import Centres, read_masks
from fakeline.pipeline.shards.faults import ask_for_retry
from fakeline.pipeline.shards.index import ShardIndex
from fakeline.pipeline.shards.part import read_attribute
from fakeline.pipeline.store.formats import format_tag
from fakeline.pipeline.store.parquet import read_table
from fakeline.pipeline.store.steps import step_key

from .common.pool import pool_of
from .common.stage import Stage, main


def run(stage: Stage) -> None:
    parts = []
    for source in ("align", "degrade") if stage.plan["variants"] else ("align",):
        parts.append(ShardIndex.read(stage.output_of(source)))
        parts[-1].link_shards(stage.output_of(source), stage.out)
    dataset = ShardIndex.concat(parts)
    dataset.verify(stage.out)

    catalog = read_table(stage.output_of("catalog") / "videos.parquet", "catalog")
    aligned = stage.plan.get("variant", "hq")
    dataset.list_missing(
        catalog,
        {aligned: stage.plan["splits"]} | {name: v["splits"] for name, v in stage.plan["variants"].items()},
    )
    notes: list[str] = []
    index, chosen = dataset.index, _labelled_faces(stage, dataset, catalog, notes)
    index["trainable"] = chosen & (index["split"] == "train")
    held_out = index["split"] != "train"
    index[HELD_OUT] = held_out_faces(index[held_out], chosen[held_out]).reindex(index.index, fill_value=False)
    dataset.write(stage.out)

    training = dataset.index[(dataset.index["split"] == "train") & (dataset.index["variant"] == aligned)]
    unused = training.groupby("id")["trainable"].any().loc[lambda used: ~used].index.tolist()
    missing = dataset.videos[dataset.videos["status"] == "missing"]
    notes += listed("Not trained on, as the forged face is unclear", unused)
    unclear = index.loc[index["unclear"], ["variant", "split", "id"]].drop_duplicates()
    for split, fakes in unclear.groupby("split")["id"]:
        what = f"Fakes of the {split} split that are left out of frame metrics, as the forged face is unclear"
        notes += listed(what, set(fakes), 3)
    notes += listed("Missing in one quality", (missing["id"] + " (" + missing["variant"] + ")").tolist())
    libraries = {read_attribute(stage.out / part, "libraries") for part in dataset.index["shard"].unique()}
    if len(libraries := libraries - {""}) > 1:
        notes.append(f"Cropped with different versions of libraries: {'; '.join(sorted(libraries))}.")
    say("\n  ".join([f"{stage.item}: {len(dataset.index):,} crops in all.", *notes]))

    about = {"format": format_tag("dataset")} | {
        key: stage.plan[key] for key in ("synthetic", "crops", "variants")
    }
    catalog_notes = (stage.output_of("catalog") / "notes.txt").read_text(encoding="utf-8").splitlines()
    about |= {"notes": catalog_notes + notes, "not_trained_on": unused}
    about["unclear"] = {variant: sorted(fakes) for variant, fakes in unclear.groupby("variant")["id"]}
    write_json(stage.out / "dataset.json", about)


def _labelled_faces(stage: Stage, dataset: ShardIndex, catalog: pd.DataFrame, notes: list[str]) -> pd.Series:
    """Return whether each crop shows the face that carries its video's label. Appends to `notes`."""
    index, videos = dataset.index, dataset.videos
    if stage.plan["single_face_only"]:
        return single_faces(index)
    # Shards from before release 0.4.0 came without their validation masks, and must work without the videos.
    optional = (
        set(videos["mask"][videos["split"] == "val"]) if stage.item in stage.workspace.from_shards else set()
    )

    def centres_of(paths: Sequence[str]) -> list[Centres | None]:
        store = stage.workspace.store
        known = Memo(store / f"masks-{step_key('masks')}.jsonl")
        hashes = catalog.drop_duplicates("mask").set_index("mask")["mask_hash"][list(paths)].tolist()
        needed = {
            sha: stage.root / path for sha, path in zip(hashes, paths, strict=True) if path not in optional
        }
        with pool_of(stage) as pool:
            read_masks(needed, known, pool)
        known.export(stage.out, set(hashes))
        if any(sha and sha not in known for sha in needed):
            ask_for_retry(store, f"{stage.item}-masks")
        centres = [known.values.get(sha) for sha in hashes]
        unusable = [path for path, found in zip(paths, centres, strict=True) if not found]
        notes.extend(listed("Masks that are unreadable or blank, and so choose no face", unusable))
        return centres

    chosen = masked_faces(index[index["split"] != "test"], videos, centres_of)
    return chosen.reindex(index.index, fill_value=False) | (index["subject"] & (index["split"] == "test"))


if __name__ == "__main__":
    main("shard", run)
