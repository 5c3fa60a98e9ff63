from dataclasses import replace

import numpy as np
import pytest
import torch
from torch import nn
from torch.optim.swa_utils import update_bn

import models
from pipeline.errors import InputError
from pipeline.evaluation.predict import score_frames
from pipeline.training.hardware import Hardware
from pipeline.training.samples import SCENE_BOX
from tests.training.support import CPU, Cramped, Tiny, crops, detect_boxes, floats_of, scenes


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    return crops(tmp_path_factory.mktemp("crops"), 37)  # the last batch is partial


@pytest.mark.parametrize("build", [Tiny, Cramped])
def test_scores_are_the_networks_in_row_order(samples, build):
    shuffled = replace(samples, rows=samples.rows.sample(frac=1, random_state=0))
    network = build()
    scores = score_frames(network, shuffled, CPU)
    with torch.no_grad():
        expected = [network.eval()(image[None]).sigmoid().item() for image in floats_of(shuffled)]
    assert scores == pytest.approx(expected, abs=1e-6)


def test_confident_scores_keep_their_order(samples):
    network = Tiny()
    network.head[1].bias.data += 20  # in float32 every probability would be 1
    assert len(set(score_frames(network, samples, CPU))) > 30


def test_nan_scores_are_refused(samples):
    network = Tiny()
    network.head[1].bias.data += np.nan
    with pytest.raises(InputError, match="NaN"):
        score_frames(network, samples, CPU)


def test_a_missing_device_is_named(samples):
    with pytest.raises(InputError, match=r"no device cuda:99.*cpu"):
        score_frames(Tiny(), samples, Hardware(device="cuda:99"))


def test_no_rows_give_no_scores(samples):
    assert score_frames(Tiny(), replace(samples, rows=samples.rows[:0]), CPU).shape == (0,)


def test_a_box_detector_is_scored_at_its_most_confident_box(samples):
    class Fixed(nn.Module):
        detect = None

        def forward(self, images):
            confidences = torch.tensor([[0.0, 0.5], [0.6, 0.2], [0.5, 0.5]])
            return torch.zeros(len(images), 3, 4), confidences.expand(len(images), 3, 2)

    assert score_frames(Fixed(), samples, CPU) == pytest.approx([0.25] * 37)


def test_detections_are_the_networks_in_scene_pixels(tmp_path):
    torch.manual_seed(0)
    network, three = models.create("yolov8n", **models.miniature("yolov8n")), scenes(tmp_path, 3)

    images = floats_of(three, network.input_size)
    update_bn([images], network)  # without statistics all images look alike
    table = detect_boxes(network, three, Hardware(device="cpu", max_batch=2))
    assert set(table["position"]) == {0, 1, 2}
    for position, expected in enumerate(network.detect(images[:2]) + network.detect(images[[2, 2]])[:1]):
        found = table.loc[table["position"] == position, [*SCENE_BOX, "score", "label"]].to_numpy()
        assert found == pytest.approx(expected.numpy() * [640, 640, 640, 640, 1, 1], abs=1e-3)
