from dataclasses import replace
from threading import Barrier

import numpy as np
import pytest
import torch
from torch import nn
from torch.optim.swa_utils import update_bn

from fakeline import models
from fakeline.pipeline.core.errors import InputError
from fakeline.pipeline.engine.data.samples import SCENE_BOX
from fakeline.pipeline.engine.devices.hardware import Hardware
from fakeline.pipeline.engine.devices.runtime import Runtime
from fakeline.pipeline.engine.inference.predictor import Predictor, score_frames
from fakeline.pipeline.engine.inference.onednn import FEW_FOR_LINEAR
from tests.engine.support import CPU, Cramped, Tiny, crops, detect_boxes, floats_of, scenes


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


class Forgetful(nn.Module):
    """Keeps its features on itself in the middle of a call, and waits there for a second call."""

    both_inside = None

    def __init__(self):
        super().__init__()
        self.mix = nn.Conv2d(3, 4, 1, stride=2)

    def forward(self, images):
        self.features = self.mix(images)
        if self.both_inside:
            self.both_inside.wait()
        return self.features.mean((1, 2, 3))


@pytest.fixture
def two_threads():
    before = torch.get_num_threads()
    torch.set_num_threads(2)
    yield
    torch.set_num_threads(before)


@pytest.mark.usefixtures("two_threads")
def test_cores_score_side_by_side_without_mixing_up_their_images(tmp_path, monkeypatch):
    network, large = Forgetful(), crops(tmp_path, 7, side=320)  # four calls
    with torch.no_grad():
        expected = network(floats_of(large)).sigmoid().numpy()
    monkeypatch.setattr(Forgetful, "both_inside", Barrier(2, timeout=60))
    assert score_frames(network, large, CPU) == pytest.approx(expected, abs=1e-6)
    assert (torch.get_num_threads(), network.mix.dilation) == (2, (1, 1))


def test_an_efficientnet_is_scored_with_the_weights_and_statistics_that_it_has_now(samples):
    network, other = (models.create("test_efficientnet", input_size=64) for _ in range(2))
    update_bn([floats_of(samples)], other)
    predictor = Predictor(network, Runtime(CPU, 0))
    predictor.probabilities(samples)
    network.load_state_dict(other.state_dict())
    with torch.no_grad():
        expected = other.eval()(floats_of(samples)).sigmoid().numpy()
    assert expected.std() > 1e-3
    assert predictor.probabilities(samples) == pytest.approx(expected, abs=1e-5)
    assert all(map(torch.equal, network.state_dict().values(), other.state_dict().values()))


class Tokens(nn.Module):
    def __init__(self, bias):
        super().__init__()
        self.wide, self.narrow = nn.Linear(3, 7, bias=bias), nn.Linear(7, 1, bias=bias)

    def forward(self, images):
        tokens = self.wide(images.permute(0, 3, 2, 1))  # a layout that no view flattens
        return self.narrow(tokens[:, :5, :9].mean((1, 2))).squeeze(1)


@pytest.mark.parametrize("bias", [True, False])
def test_linear_layers_give_the_same_scores_for_many_tokens_and_for_few(tmp_path, bias):
    network, samples = Tokens(bias), crops(tmp_path, 5, side=224)
    assert floats_of(samples)[0].numel() > FEW_FOR_LINEAR
    with torch.no_grad():
        expected = network(floats_of(samples)).sigmoid().numpy()
    assert score_frames(network, samples, CPU) == pytest.approx(expected, abs=1e-6)
    assert type(network.wide) is nn.Linear
