import numpy as np
import pandas as pd
import pytest

from fakeline.pipeline.sampling.forged_face import masked_faces, single_faces
from fakeline.pipeline.sampling.masks import mask_centres
from fakeline.pipeline.video.encode import write_video

LEFT, RIGHT = -200, 150  # from the middle of the picture


def faces(video, places, width=854):
    """A track at each place. The first is the subject."""
    return pd.DataFrame(
        {"variant": "hq", "id": video, "frame": frame, "track": track, "subject": track == 0}
        | {"faces": len(places), "width": width, "height": 480, "y0": 150, "y1": 250}
        | {"x0": width / 2 + x - 40, "x1": width / 2 + x + 40, "place": x}
        for frame in range(0, 40, 5)
        for track, x in enumerate(places)
    )


def write_mask(path, x, width=854, frames=40):
    image = np.zeros((480, width, 3), np.uint8)
    image[170:230, width // 2 + x - 30 : width // 2 + x + 30] = 255
    write_video(path, [image] * frames, 25, options={"preset": "ultrafast"})


def test_a_masks_centre_counts_from_the_middle(tmp_path):
    write_mask(tmp_path / "mask.mp4", RIGHT, frames=11)
    assert np.array(mask_centres(tmp_path / "mask.mp4")) == pytest.approx(
        np.array([[0, RIGHT, -40], [10, RIGHT, -40]]), abs=4
    )


def test_masks_choose_one_person_for_an_original_and_its_fakes(tmp_path):
    write_mask(tmp_path / "swap.mp4", RIGHT)
    write_mask(tmp_path / "narrow.mp4", RIGHT, width=832, frames=5)  # cropped like Face2Face, and too short
    write_mask(tmp_path / "other.mp4", LEFT)
    videos = pd.DataFrame(
        [
            ("real", "", ""),
            ("swap", "real", "swap.mp4"),
            ("narrow", "real", "narrow.mp4"),
            ("maskless", "real", ""),
            ("other person", "real", "other.mp4"),
            ("alone", "", ""),
            ("alone fake", "alone", "never read.mp4"),
        ],
        columns=["id", "original", "mask"],
    )
    index = pd.concat(
        [
            *(faces(video, [LEFT, RIGHT]) for video in ("real", "maskless", "other person")),
            faces("swap", [RIGHT, LEFT]),
            faces("narrow", [LEFT, RIGHT], width=832),
            *(faces(video, [0]) for video in ("alone", "alone fake")),
        ],
        ignore_index=True,
    )
    chosen = index[
        masked_faces(index, videos, lambda masks: [mask_centres(tmp_path / name) for name in masks])
    ]
    assert chosen.groupby("id")["place"].agg(list).to_dict() == {
        **{video: [RIGHT] * 8 for video in ("real", "swap", "narrow", "maskless")},
        **{video: [0] * 8 for video in ("alone", "alone fake")},
    }


def test_a_mask_that_ends_before_a_cut_shows_the_same_person():
    before, after = faces("real", [LEFT, RIGHT]), faces("real", [-50, 50])
    real = pd.concat([before, after.assign(frame=after["frame"] + 40, track=after["track"] + 2)])
    index = pd.concat([real, real.assign(id="long"), before.assign(id="short")], ignore_index=True)
    videos = pd.DataFrame({"id": ["real", "long", "short"], "original": ["", "real", "real"]})
    masks = {"short": [(0, RIGHT, -40)], "long": [(0, RIGHT, -40), (35, RIGHT, -40), (40, 50, -40)]}
    chosen = masked_faces(
        index, videos.assign(mask=["", "long", "short"]), lambda names: [masks[n] for n in names]
    )
    places = index[chosen].groupby("id")["place"].agg(set).to_dict()
    assert places == {"real": {RIGHT, 50}, "long": {RIGHT, 50}, "short": {RIGHT}}


def test_dfdc_trains_on_single_face_videos():
    index = pd.concat([faces("one", [0]), faces("two", [LEFT, RIGHT])], ignore_index=True)
    assert index[single_faces(index)]["id"].tolist() == ["one"] * 8


def test_a_second_face_in_low_quality_has_no_say_in_high_quality():
    videos = pd.DataFrame([("real", "", ""), ("fake", "real", "mask")], columns=["id", "original", "mask"])
    parts = [faces("real", [LEFT]), faces("fake", [LEFT]), faces("real", [LEFT, RIGHT]).assign(variant="lq")]
    index = pd.concat(parts, ignore_index=True)
    chosen = masked_faces(index, videos, lambda paths: [[(0, RIGHT, -40)]] * len(paths))
    assert chosen[index["variant"] == "hq"].all()
