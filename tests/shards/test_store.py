from collections import Counter
from contextlib import nullcontext
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fakeline.pipeline.core.errors import InputError
from fakeline.pipeline.core.workers import Pool
from fakeline.pipeline.shards.columns import LANDMARKS
from fakeline.pipeline.shards.faults import check_failures
from fakeline.pipeline.shards.reader import ShardReader
from fakeline.pipeline.shards.store import CropStore
from fakeline.pipeline.store.steps import exclusions_version, released
from tests.shards.jobs import image, jobs_in, started


def outcomes(store, jobs, pool):
    return store.complete(jobs, "test", pool)[0].sort_values("key")


def statuses(store, jobs, pool):
    return outcomes(store, jobs, pool)["status"].tolist()


@settings(max_examples=15)
@given(st.lists(st.integers(0, 5), max_size=6), st.integers(1, 20_000))
def test_images_come_back_unchanged_however_they_are_packed(tmp_path_factory, pool, sizes, part_bytes):
    folder = tmp_path_factory.mktemp("store")
    videos, crops = CropStore(folder, part_bytes).complete(jobs_in(folder, sizes), "test", pool)
    assert videos.sort_values("key")["crops"].tolist() == sizes
    assert len(crops) == sum(sizes)
    for crop in crops.itertuples():
        assert np.array_equal(
            ShardReader(folder, "320").read(crop.shard, crop.row), image(crop.key, crop.frame)
        )


def test_parts_are_the_same_bytes_for_any_workers_and_order(tmp_path):
    jobs, parts = jobs_in(tmp_path, [3, 9, 1, 4, 4, 7, 2]), []
    for workers, order in ((1, jobs), (2, jobs[::-1])):
        with Pool(workers) as pool:
            CropStore(tmp_path / str(workers), 10_000).complete(order, "test", pool)
        parts.append({part.name: part.read_bytes() for part in (tmp_path / str(workers)).glob("*.h5")})
    assert len(parts[0]) > 2
    assert parts[0] == parts[1]


def test_a_stopped_run_continues_where_it_stopped(tmp_path, pool):
    store = CropStore(tmp_path)
    with pytest.raises(InputError, match="stopped"):
        statuses(store, jobs_in(tmp_path, [3, 2, 1], job2="stop"), pool)
    assert statuses(store, jobs_in(tmp_path, [3, 2, 1]), pool) == ["ok"] * 3
    assert started(tmp_path) == ["0", "1", "2", "2"]
    assert not list(store.spools.iterdir())


def test_adding_ten_videos_to_a_thousand_runs_ten(tmp_path, pool):
    for count in (1000, 1010):
        (tmp_path / "log").write_text("")
        assert statuses(CropStore(tmp_path), jobs_in(tmp_path, [1] * count), pool) == ["ok"] * count
    assert started(tmp_path) == [str(n) for n in range(1000, 1010)]


def test_a_bad_video_is_remembered_and_a_passing_fault_is_not(tmp_path, pool):
    store, jobs = CropStore(tmp_path), jobs_in(tmp_path, [1] * 3, job0="bad", job1="io")
    assert statuses(store, jobs, pool) == ["damaged", "failed", "ok"]
    assert statuses(store, jobs_in(tmp_path, [1] * 3), pool) == ["damaged", "ok", "ok"]


@pytest.mark.parametrize("workers", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_a_crash_a_hang_and_a_memory_hog_cost_their_own_videos_alone(tmp_path, workers):
    store = CropStore(tmp_path)
    jobs = jobs_in(tmp_path, [1] * 5, job1="crash", job2="hang", job3="memory", job4="slow")
    with Pool(workers, stall_seconds=1, memory_bytes=2**28) as pool:
        assert outcomes(store, jobs, pool)["reason"].tolist() == [
            "",
            "the worker crashed (Segmentation fault)",
            "it gave no frame for 1 s",
            "it took more than 0.25 GiB of memory",
            "",
        ]
        assert not list(store.spools.iterdir())
        assert statuses(store, jobs_in(tmp_path, [1] * 5), pool) == ["ok"] * 5
    assert started(tmp_path).count("0") == started(tmp_path).count("4") == 1


def test_a_job_that_plainly_will_not_fit_is_refused_before_it_starts(tmp_path, pool):
    jobs = [replace(job, expected_bytes=10**17) for job in jobs_in(tmp_path, [1])]
    with pytest.raises(InputError, match=r"will take about 100,000,000,000 MB, and the disk .* MB free"):
        statuses(CropStore(tmp_path), jobs, pool)
    assert not (tmp_path / "log").exists()


@pytest.mark.parametrize(
    ("counts", "share", "fails"),
    [
        ({"ok": 90, "failed": 4, "truncated": 3, "unreadable": 3}, 0.1, False),
        ({"ok": 89, "failed": 4, "truncated": 4, "unreadable": 3}, 0.1, True),
        ({"ok": 89, "damaged": 11, "missing": 900}, 0.1, True),
        ({"ok": 10, "no_face": 50, "missing": 900}, 0.1, False),
        ({"ok": 3, "damaged": 2}, 0.1, False),
        ({"ok": 3, "damaged": 3}, 0.1, True),
        ({"ok": 3, "damaged": 1}, 0, True),
    ],
)
def test_too_many_failures_stop_a_stage(counts, share, fails):
    videos = pd.DataFrame({"status": list(Counter(counts).elements())})
    with pytest.raises(InputError, match=r"frames\.max_failed") if fails else nullcontext():
        check_failures(videos, "own", share)


def test_a_release_that_reads_more_videos_tries_the_excluded_ones_alone(tmp_path, pool, monkeypatch):
    store = CropStore(tmp_path)
    assert statuses(store, jobs_in(tmp_path, [1] * 3, job0="bad", job1="bad"), pool) == ["damaged"] * 2 + [
        "ok"
    ]
    monkeypatch.setitem(released(), "exclusions", {"version": exclusions_version() + 1})
    assert store.statuses() == {"2": "ok"}
    for _ in range(2):
        assert statuses(store, jobs_in(tmp_path, [1] * 3, job1="bad"), pool) == ["ok", "damaged", "ok"]
    assert started(tmp_path) == ["0", "1", "2", "0", "1"]


def with_faces(jobs):
    """A sure and upright face, a sure and sideways one, and an upright one with a low score."""
    upright = np.array([[-20, -20], [20, -20], [0, 0], [-15, 20], [15, 20]], float)
    faces = [(0.999, upright), (0.999, upright @ [[0, 1], [-1, 0]]), (0.9, upright)]
    return [
        replace(job, face=(("score", score), *zip(LANDMARKS, points.ravel().tolist(), strict=True)))
        for job, (score, points) in zip(jobs, faces, strict=True)
    ]


def test_doubtful_faces_from_before_the_second_look_are_cropped_once_more(tmp_path, pool, monkeypatch):
    store, jobs = CropStore(tmp_path), with_faces(jobs_in(tmp_path, [1] * 3))
    for version in (1, 2, 2, 3):
        monkeypatch.setitem(released(), "exclusions", {"version": version})
        videos, _ = store.complete(jobs, "test", pool)
    assert started(tmp_path) == ["0", "1", "2", "1", "2"]
    parts = videos.set_index("key")["part"]
    assert parts["0"] != parts["1"] == parts["2"]


def test_an_earlier_result_stands_where_the_video_is_not_there_to_try_again(tmp_path, pool, monkeypatch):
    monkeypatch.setitem(released(), "exclusions", {"version": 1})
    CropStore(tmp_path / "pulled").complete(with_faces(jobs_in(tmp_path, [1] * 3, job0="bad")), "test", pool)
    monkeypatch.setitem(released(), "exclusions", {"version": 2})
    gone = jobs_in(tmp_path, [1] * 3, job0="gone", job1="gone", job2="gone")
    clone = CropStore(tmp_path / "own", pulled=tmp_path / "pulled")
    assert statuses(clone, gone, pool) == ["damaged", "ok", "ok"]


def test_pulled_parts_serve_even_where_they_overlap_the_stores_own(tmp_path, pool):
    jobs = jobs_in(tmp_path, [3, 2, 1, 1])
    CropStore(tmp_path / "pulled").complete(jobs[:3], "test", pool)
    CropStore(tmp_path / "own").complete(jobs[1:2], "test", pool)
    (tmp_path / "log").write_text("")
    videos, crops = CropStore(tmp_path / "own", pulled=tmp_path / "pulled").complete(jobs, "test", pool)
    assert (started(tmp_path), len(videos), len(crops)) == (["3"], 4, 7)
    reader = ShardReader(tmp_path / "own", "320")
    assert all(np.array_equal(reader.read(c.shard, c.row), image(c.key, c.frame)) for c in crops.itertuples())
