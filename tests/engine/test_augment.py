import colorsys

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from fakeline.pipeline.engine.data.augment import jpeg_qualities, shift_hsv, translate
from fakeline.pipeline.engine.recipe import Recipe
from fakeline.pipeline.engine.training.tasks import Detection
from fakeline.pipeline.preprocess.degradations.batched import to_floats

BASE = {"epochs": 1, "batch_size": 4, "learning_rate": 1}
SIDE = 128
BOXES = torch.tensor([[8, 16, 56, 80], [64, 8, 120, 48], [40, 72, 88, 120], [16, 40, 48, 104]])


@given(st.tuples(*[st.integers(0, 255)] * 3), st.floats(-0.5, 0.5), st.floats(0, 2), st.floats(0, 2))
def test_hsv_is_colorsyss(colour, turns, saturation, value):
    rgb = [channel / 255 for channel in colour]
    h, s, v = colorsys.rgb_to_hsv(*rgb)
    expected = colorsys.hsv_to_rgb((h + turns + 1) % 1, min(s * saturation, 1), min(v * value, 1))
    shifted = shift_hsv(torch.tensor(rgb).view(1, 3, 1, 1), *torch.tensor([[turns], [saturation], [value]]))
    assert shifted.flatten().tolist() == pytest.approx(expected, abs=1e-4)


def test_jpeg_takes_its_share_of_images_and_its_range():
    qualities = jpeg_qualities(Recipe(**BASE, jpeg_probability=0.3), (100, 40), 0, 0)
    assert set(qualities.flat) == {0, *range(65, 81)}
    assert np.mean(qualities > 0) == pytest.approx(0.3, abs=0.03)


def test_translation_moves_whole_pixels_within_its_reach():
    image = torch.rand(3, 10, 10, generator=torch.Generator().manual_seed(0))
    padded = np.pad(image.numpy(), ((0, 0), (1, 1), (1, 1)), "edge")
    torch.manual_seed(0)
    moved = {result.numpy().tobytes() for result in translate(image.expand(200, 3, 10, 10), 0.1)}
    assert moved == {padded[:, y : y + 10, x : x + 10].tobytes() for y in range(3) for x in range(3)}


def augmented(seed, mosaic, **changes):
    """Four images with a rectangle each: its red is 1, its green the class and its blue tells the image."""
    images, classes = torch.zeros(4, 3, SIDE, SIDE), torch.tensor([0, 1, 1, 0])
    for i, (x0, y0, x1, y1) in enumerate(BOXES):
        images[i, :, y0:y1, x0:x1] = torch.tensor([1, classes[i], i / 4]).view(3, 1, 1)
    torch.manual_seed(seed)
    targets = torch.column_stack([BOXES / SIDE, classes])
    return Detection(Recipe(**BASE | changes)).augment(images, targets, torch.tensor(mosaic))


@given(st.integers(0, 1000), st.booleans(), st.sampled_from([{}, {"scale": 0.5, "shift": 0.1}]))
def test_boxes_stay_on_their_objects(seed, mosaic, moves):
    images, boxes, classes = augmented(seed, mosaic, flip_probability=0.5, **moves)
    for i, image in enumerate(images):
        for partner, (box, label) in enumerate(zip(boxes[i], classes[i], strict=True)):
            ys, xs = torch.where((image[0] > 0.999) & ((image[2] - (i + partner) % 4 / 4).abs() < 0.01))
            if label < 0:
                assert len(xs) <= 0.1 * 1.5**2 * 48 * 64  # at most a tenth of the largest, fully enlarged
            else:
                outline = [xs.min(), ys.min(), xs.max() + 1, ys.max() + 1]
                assert (box * SIDE).tolist() == pytest.approx([int(edge) for edge in outline], abs=1.5)
                assert image[1, ys, xs].mean().round() == label


def test_mosaic_adds_partners_only_while_it_is_on():
    on, off = (
        torch.cat([augmented(seed, m, mosaic_share=1)[2] for seed in range(10)]) >= 0 for m in (True, False)
    )
    assert on.any(0).all()
    assert (off == torch.tensor([True, False, False, False])).all()


@pytest.mark.parametrize("on_mps", [True, False])
def test_mps_alone_is_spared_channels_last(monkeypatch, on_mps):
    monkeypatch.setattr(torch.Tensor, "is_mps", on_mps)
    images = to_floats(torch.zeros(2, 8, 8, 3, dtype=torch.uint8))
    assert images.is_contiguous() == translate(images, 0.2).is_contiguous() == on_mps
