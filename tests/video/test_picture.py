import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fakeline.pipeline.video.picture import Picture, letterbox, scaling
from fakeline.pipeline.video.selection import Selection


@given(st.integers(0, 2000), st.integers(1, 40), st.none() | st.integers(1, 300))
def test_chosen_frames_lie_on_the_stride_and_spread_over_the_video(count, stride, budget):
    grid = [number for number in range(count) if number % stride == 0]
    chosen = Selection(stride, budget).frames(count)
    assert len(chosen) == min(len(grid), budget or len(grid))
    assert chosen == sorted(set(chosen) & set(grid))
    if chosen:
        gaps = np.diff([*chosen, grid[-1] + stride])
        assert chosen[0] == 0
        assert gaps.max() - gaps.min() <= stride


@given(st.floats(0.1, 3), st.floats(-180, 180), st.integers(150, 250), st.integers(100, 200))
def test_a_spot_lands_where_the_matrix_sends_it(scale, angle, x, y):
    rows, columns = np.mgrid[:301, :403]
    spot = 255 * np.exp(-((columns - x) ** 2 + (rows - y) ** 2) / (2 * (3 / scale) ** 2))
    matrix = np.vstack([cv2.getRotationMatrix2D((0, 0), angle, scale), [0, 0, 1]])
    matrix[:2, 2] = [30.3, 33.6] - matrix[:2, :2] @ [x, y]
    view = Picture.from_rgb(np.dstack([spot.astype(np.uint8)] * 3)).warp(matrix, (64, 64))
    moments = cv2.moments(view[..., 0])
    assert (moments["m10"] / moments["m00"], moments["m01"] / moments["m00"]) == pytest.approx(
        (30.3, 33.6), abs=0.1
    )


@pytest.mark.parametrize("shrink", [1.9, 2.6, 4.3, 9.1])
def test_shrinking_does_not_alias(shrink):
    stripes = (
        np.zeros((800, 800, 3), np.uint8)
        + (127 + 127 * np.sin(np.arange(800) * 2.7)).astype(np.uint8)[:, None]
    )
    view = Picture.from_rgb(stripes).warp(scaling(1 / shrink, 1 / shrink), (80, 80))
    assert view[4:-4, 4:-4].std() < 9  # unfiltered, it is over 50


def test_what_lies_outside_the_picture_is_black():
    picture = Picture.from_rgb(np.full((90, 160, 3), 200, np.uint8))
    boxed = picture.warp(letterbox(160, 90, (320, 320)), (320, 320))
    assert (boxed[70:250] == 200).all()
    assert not boxed[:70].any()
    assert not boxed[250:].any()
