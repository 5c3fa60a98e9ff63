import math

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fakeline.inspection.suspects import COLUMNS, measure_index, measure_tracks, suspicions
from fakeline.inspection.tables import rows_of_videos, whole_videos
from fakeline.pipeline.core.errors import InputError
from fakeline.pipeline.shards.columns import LANDMARKS
from fakeline.pipeline.store.parquet import write_table


def face(video, frame, x=0, size=100, track=0, subject=True, faces=1, variant="hq", sideways=False):
    upright = [(-20, -20), (20, -20), (0, 0), (-15, 20), (15, 20)]
    points = [value for u, v in upright for value in ((x - v, u) if sideways else (x + u, v))]
    box = {"x0": x - size / 2, "y0": -size / 2, "x1": x + size / 2, "y1": size / 2}
    who = {"track": track, "subject": subject, "faces": faces, "score": 0.9}
    return (
        {"id": video, "variant": variant, "frame": frame}
        | who
        | box
        | dict(zip(LANDMARKS, points, strict=True))
    )


def findings(faces, excluded=(), chosen=3):
    crops = pd.DataFrame(faces)
    usable = crops[["id", "variant"]].drop_duplicates().assign(status="ok", reason="")
    others = [{"id": name, "variant": "hq", "status": name, "reason": "why"} for name in excluded]
    videos = pd.DataFrame([*usable.to_dict("records"), *others]).assign(chosen=chosen)
    return {
        kind.title: [(video.id, video.finding, list(video.focus)) for video in kind.videos.itertuples()]
        for kind in suspicions(videos, measure_tracks(crops))
        if len(kind.videos)
    }


def test_steady_faces_are_not_suspicious_however_far_apart_their_videos_have_them():
    faces = [face("a", frame, x=9 * frame) for frame in (0, 10, 20)]
    faces += [face("b", frame, x=900, size=20, track=4) for frame in (0, 10, 20)]
    faces += [face("b", frame, x=50, variant="lq") for frame in (0, 10, 20)]
    assert findings(faces) == {}


def test_a_sideways_face_is_listed():
    found = findings([face("a", 0), face("b", 0, sideways=True)], chosen=1)
    assert found == {"A turned face": [("b", "the face lies at 90°, and its crops are turned back", [])]}


def test_every_exclusion_is_listed_with_its_reason():
    found = findings([face("a", 0)], ["no_face", "truncated", "failed", "missing"], chosen=1)
    assert found == {
        "Excluded: no face": [("no_face", "why", [])],
        "Excluded: cannot be read": [("truncated", "truncated: why", []), ("failed", "failed: why", [])],
        "Excluded: missing": [("missing", "why", [])],
    }


def test_jumps_are_ranked_and_placed():
    faces = [face("moves", 0), face("moves", 5, x=10), face("moves", 10, x=160)]
    faces += [face("grows", 0), face("grows", 5, size=400), face("grows", 10, size=400)]
    faces += [face("cut", 0), face("cut", 5, x=60), face("cut", 10, x=70, track=1)]
    assert findings(faces) == {
        "A jump in the track": [
            ("grows", "a move of 2.0 face sizes from frame 0 to 5", [0, 5]),
            ("moves", "a move of 1.5 face sizes from frame 5 to 10", [5, 10]),
            ("cut", "a move of 0.1 face sizes from frame 5 to 10, and the subject has 2 tracks", [5, 10]),
        ]
    }


def test_a_bystander_is_no_jump():
    faces = [face("a", 0), face("a", 5, faces=2), face("a", 5, 500, 30, 1, False, 2), face("a", 10)]
    assert findings(faces) == {"Several faces": [("a", "2 faces in frame 5", [5])]}


def test_a_face_in_under_half_of_the_frames():
    faces = [face("half", frame) for frame in range(3)] + [face("less", frame) for frame in range(2)]
    assert findings(faces, chosen=6) == {
        "A face in few frames": [("less", "seen in 2 of the 6 frames searched", [])]
    }


@given(
    st.lists(st.lists(st.integers(0, 500), min_size=1, max_size=6), min_size=1, max_size=5), st.integers(1, 8)
)
def test_reading_in_pieces_measures_what_a_plain_loop_does(tmp_path_factory, paths, batch):
    index = tmp_path_factory.mktemp("index") / "index.parquet"
    faces = [
        face(f"v{number // 2}", frame, x, variant=("hq", "lq")[number % 2])
        for number, path in enumerate(paths)
        for frame, x in enumerate(path)
    ]
    write_table(index, "index", pd.DataFrame(faces))
    measured = pd.concat(map(measure_tracks, whole_videos(index, COLUMNS, batch)))
    assert measured["seen"].tolist() == list(map(len, paths))
    for jump, path in zip(measured["jump"], paths, strict=True):
        steps = [abs(path[n] - path[n - 1]) / 100 for n in range(1, len(path))]
        assert math.isclose(jump, max(steps, default=0))


def test_an_index_without_rows(tmp_path):
    write_table(tmp_path / "index.parquet", "index", pd.DataFrame([face("a", 0)]).head(0))
    videos = pd.DataFrame([{"id": "a", "variant": "hq", "status": "no_face", "reason": "none", "chosen": 3}])
    found = suspicions(videos, measure_index(tmp_path / "index.parquet"))
    assert [kind.title for kind in found if len(kind.videos)] == ["Excluded: no face"]


def test_other_formats_are_refused(tmp_path):
    write_table(tmp_path / "index.parquet", "sample", pd.DataFrame([face("a", 0)]))
    with pytest.raises(InputError, match="not a Fakeline index file"):
        rows_of_videos(tmp_path / "index.parquet", "index", ["a"], ["frame"])
