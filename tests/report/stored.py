"""The stages' outputs for FAMDnet's Table 2, with drawn scores in place of a network's."""

import numpy as np
import pandas as pd

from fakeline.pipeline.core.files import write_json
from fakeline.pipeline.plan.layout import ReportLayout
from fakeline.pipeline.report.results import Results
from fakeline.pipeline.store.parquet import write_table
from tests.plan.planning import plans

GROUPS, FRAMES = 12, 5
RECORD = {"at_chance": "", "versions": {"torch": "2"}, "parameters": 1234, "validation": {}}


def listed_videos():
    """Each group has a real video and two fakes. One more real video gave no face."""
    kinds = [(0, ""), (1, "Deepfakes"), (1, "FaceSwap")]
    rows = [(f"{n}{method}", str(n), label, method, "ok") for n in range(GROUPS) for label, method in kinds]
    videos = pd.DataFrame(
        [*rows, ("dark", "dark", 0, "", "no_face")], columns=["id", "group", "label", "method", "status"]
    )
    return pd.concat(
        videos.assign(split=split, variant=variant, quality=quality, crf=np.nan)
        for split in ("train", "val", "test")
        for variant, quality in (("hq", "c23"), ("lq", "c40"))
    )


def drawn_scores(videos, random):
    frames = videos[videos["status"] == "ok"].merge(pd.DataFrame({"frame": range(FRAMES)}), how="cross")
    scores = (0.4 + 0.25 * frames["label"] + random.normal(0, 0.2, len(frames))).clip(0, 1)
    return frames.assign(dataset="ffpp", track=0, subject=True, score=scores)


def stored_results(folder, **settings):
    planned = plans(folder, **{"datasets": {"ffpp": "a"}, "tables": ["famdnet_t2"]} | settings)
    results = Results(ReportLayout.model_validate(planned["report"]), folder, folder)
    videos, random = listed_videos(), np.random.default_rng(0)
    write_table(folder / "shard/ffpp/videos.parquet", "videos", videos)
    write_json(folder / "shard/ffpp/dataset.json", {"notes": ["A note on the data."]})
    for run, evaluation in results.layout.evaluations.items():
        write_json(results.path("train", run, "run.json"), RECORD)
        write_json(results.path("train", run, "provenance.json"), {})
        samples = {"val": evaluation.run.val} | {name: test.sample for name, test in evaluation.tests.items()}
        for name, sample in samples.items():
            part = videos[(videos["split"] == sample.rule.split) & (videos["variant"] == sample.rule.variant)]
            write_table(
                results.path("evaluate", run, f"{name}.parquet"), "scores", drawn_scores(part, random)
            )
    return results
