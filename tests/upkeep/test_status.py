"""What `status` says before the first run."""

import shutil

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fakeline.pipeline.core.text import duration
from fakeline.pipeline.datasets.catalog import build_catalog
from fakeline.pipeline.plan.settings import Settings
from fakeline.pipeline.plan.workspace import Workspace
from fakeline.pipeline.sampling.draw import INDEX_COLUMNS, draw_sample
from fakeline.pipeline.sampling.rule import SamplingRule
from fakeline.stages.forecast import inventory as listing
from fakeline.stages.forecast.forecast import Forecast
from fakeline.stages.forecast.samples import expected_rows
from fakeline.upkeep.status import status_lines
from tests.datasets.trees import put, put_tar
from tests.support import ffmpeg

NAMES = [f"{label}/{label}{n}.mp4" for label in ("real", "fake") for n in range(20)]


@pytest.fixture(autouse=True)
def every_dataset_is_large(monkeypatch):
    monkeypatch.setattr(listing, "QUICK_TO_HASH", 0)


def test_a_first_run_is_estimated_by_the_stated_rates_without_hashing(tmp_path):
    ffmpeg("-f", "lavfi", "-i", "testsrc=size=64x64", "-frames:v", 1000, tmp_path / "clip.mp4")
    for name in NAMES:
        shutil.copyfile(tmp_path / "clip.mp4", put(tmp_path / "data", name) / name)
    asked = Settings(
        datasets={"own": "data"},
        tables=["spectranet_t1"],
        hardware={"jobs": 1},
        train={"spectranet": {"epochs": 100}},
    )
    (tmp_path / "scratch").mkdir()
    forecast = Forecast(Workspace(asked, tmp_path), tmp_path / "scratch")
    lines = [" ".join(line.split()) for line in status_lines(forecast)]
    assert "catalog not run yet hash 40 videos" in lines
    # By docs/datasets.md: 40 × (1,000 × 3 ms + 100 × 15 ms), and 40 × (100 × 170 kB + 10 × 250 kB).
    assert "align@own not run yet crop 40 of 40 videos 3.0 min 780.0 MB" in lines
    # 2 runs × 100 epochs × 25,600 images at 1,038 a second, and 2 × 41 million float32 weights.
    assert "train@spectranet not run yet train up to 2 of 2 runs 82 min 328.0 MB" in lines
    assert any("H200" in line and "not measured with this code" in line for line in lines)
    assert [path.name for path in (tmp_path / "cache").iterdir()] == ["store"]
    assert not [*tmp_path.glob("cache/store/hashes*")]


def test_added_files_alone_are_unhashed_and_get_the_catalogs_splits(tmp_path):
    workspace = Workspace(Settings(datasets={"own": "data"}), tmp_path)

    def catalog():
        return build_catalog("own", tmp_path / "data", workspace.store, seed=0, val=0.15, test=0.15).videos

    put(tmp_path / "data", *NAMES[3:])
    catalog()
    put(tmp_path / "data", *NAMES[:3])
    inventory = listing.take_inventory(workspace, "own")
    assert inventory.unhashed == 3
    assert set(inventory.videos["path"][inventory.videos["hash"] == ""]) == set(NAMES[:3])
    foreseen, real = (videos.set_index("id")["split"].to_dict() for videos in (inventory.videos, catalog()))
    assert foreseen == real
    assert listing.take_inventory(workspace, "own").unhashed == 0


def test_wilddeepfakes_archives_are_not_read(tmp_path):
    put_tar(tmp_path / "data/real_test/1.tar.gz", {"1/real/7/0.png": b"frame"})
    workspace = Workspace(Settings(datasets={"wilddeepfake": "data"}), tmp_path)
    assert (listing.take_inventory(workspace, "wilddeepfake").videos["split"] == "test").sum() == 806
    assert not workspace.store.exists()
    build_catalog("wilddeepfake", tmp_path / "data", workspace.store, seed=0, val=0.15, test=0.15)
    assert len(listing.take_inventory(workspace, "wilddeepfake").videos) == 1


rules = st.builds(
    SamplingRule,
    split=st.just("train"),
    method=st.sampled_from(["", "a"]),
    every=st.integers(1, 6),
    frames_per_video=st.none() | st.integers(1, 9),
    most=st.none() | st.tuples(st.integers(1, 30), st.integers(1, 30)),
    balance=st.sampled_from(["no", "repeat", "trim"]),
)


@settings(max_examples=25)
@given(rules, st.integers(1, 30))
def test_the_rows_expected_are_those_drawn_when_every_frame_has_a_face(rule, frames):
    videos = pd.DataFrame({"id": [*"vwxyz"], "label": [0, 0, 1, 1, 1], "method": ["", "", "a", "a", "b"]})
    videos = videos.assign(variant="hq", split="train", frames=frames, chosen=frames)
    index = videos.merge(pd.DataFrame({"frame": range(frames)}), how="cross").assign(trainable=True)
    drawn = draw_sample(index.reindex(columns=INDEX_COLUMNS, fill_value=0), videos, rule)
    assert expected_rows(videos, rule, scenes=0) == len(drawn)


def test_durations():
    assert [*map(duration, (0.2, 119, 150, 37 * 3600, 12 * 86400))] == [
        "1 s",
        "119 s",
        "2.5 min",
        "37 h",
        "12 days",
    ]
