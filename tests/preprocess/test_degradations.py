import io
import subprocess
import sys

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy.ndimage import gaussian_filter
from skimage import data

from fakeline.pipeline.core.errors import InputError
from fakeline.pipeline.preprocess.degradations import batched
from fakeline.pipeline.preprocess.degradations.kinds import BUILT_IN, degrader
from tests.support import CHECKOUT

FACE = data.astronaut()[60:156, 170:282]  # not square, so that mixed-up axes show
RISING = {
    "jpeg": [90, 70, 50, 30, 10],
    "blur": [0.5, 1, 2, 3, 5],
    "noise": [2, 5, 10, 20, 40],
    "downscale": [1.5, 2, 3, 4, 8],
    "exposure": [-1, -2, -3, -4, -5],
}


def degraded(kind, amount, image=FACE, seed=0):
    return degrader(kind, amount)(image, seed).astype(float)


def test_jpeg_is_pillows():
    file = io.BytesIO()
    Image.fromarray(FACE).save(file, "JPEG", quality=30)
    assert np.abs(degraded("jpeg", 30) - np.asarray(Image.open(file))).mean() < 0.5


@pytest.mark.parametrize("sigma", [0.5, 2, 5])
def test_blur_is_scipys_over_the_pixels_that_exist(sigma):
    total, weight = (
        gaussian_filter(x, (sigma, sigma, 0), mode="constant") for x in (FACE / 1, np.ones(FACE.shape))
    )
    assert np.abs(degraded("blur", sigma) - total / weight).max() < 0.51


@pytest.mark.parametrize(("factor", "small"), [(1.5, (75, 64)), (4, (28, 24))])
def test_downscale_is_pillows(factor, small):
    expected = Image.fromarray(FACE).resize(small, Image.BILINEAR).resize((112, 96), Image.BILINEAR)
    assert np.abs(degraded("downscale", factor) - np.asarray(expected)).max() <= 2


def test_one_stop_halves_the_light():
    assert (degraded("exposure", -1, np.full((2, 2, 3), 255, np.uint8)) == 186).all()  # mid grey at gamma 2.2


def test_noise_has_its_deviation_and_follows_the_seed():
    grey = np.full((96, 96, 3), 128, np.uint8)
    noisy = degraded("noise", 10, grey, seed=1)
    assert (noisy.mean(), noisy.std()) == pytest.approx((128, 10), abs=0.2)
    assert np.array_equal(noisy, degraded("noise", 10, grey, seed=1))
    assert not np.array_equal(noisy, degraded("noise", 10, grey, seed=2))


@pytest.mark.parametrize("kind", BUILT_IN)
def test_stronger_is_worse(kind):
    errors = [np.abs(degraded(kind, amount) - FACE).mean() for amount in RISING[kind]]
    assert (np.diff([0, *errors]) > 0).all()


@pytest.mark.parametrize(("kind", "neutral"), [("blur", 0), ("downscale", 1), ("exposure", 0), ("noise", 0)])
def test_each_image_of_a_batch_takes_its_own_amount(kind, neutral):
    images = batched.to_floats(torch.tensor(np.stack([FACE, FACE])))
    same, changed = getattr(batched, kind)(images, torch.tensor([neutral, 3.0]))
    assert torch.allclose(same, images[0], atol=1e-5)
    assert (changed - images[1]).abs().mean() > 0.005


@given(st.sampled_from(list(BUILT_IN)), st.floats(0, 1), st.integers(1, 9), st.integers(1, 9))
def test_any_valid_amount_keeps_shape_and_input(kind, share, height, width):
    image, scale = FACE[:height, :width].copy(), BUILT_IN[kind]
    result = degrader(kind, scale.lowest + share * (scale.highest - scale.lowest))(image, 0)
    assert (result.shape, result.dtype) == (image.shape, np.uint8)
    assert (image == FACE[:height, :width]).all()


@pytest.mark.parametrize(("kind", "amount"), [("jpeg", 0), ("downscale", 0.5), ("blur", np.nan), ("fog", 1)])
def test_impossible_requests_are_refused(kind, amount):
    with pytest.raises(InputError, match=kind):
        degraded(kind, amount)


def test_what_needs_no_network_imports_no_torch():
    code = """
import sys, numpy
import fakeline.pipeline.metrics.boxes, fakeline.pipeline.metrics.classification
import fakeline.pipeline.plan.recipes, fakeline.pipeline.engine.devices.hardware
from fakeline.pipeline.preprocess.degradations.kinds import degrader
degrader("jpeg", 50)(numpy.zeros((8, 8, 3), "uint8"), 0)
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], cwd=CHECKOUT, check=True)
