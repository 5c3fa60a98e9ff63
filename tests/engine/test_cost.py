import pytest

from fakeline import models
from fakeline.pipeline.engine.devices.runtime import Runtime
from fakeline.pipeline.engine.inference import cost
from fakeline.pipeline.engine.inference.predictor import Predictor
from tests.engine.support import CPU, Cramped, crops


@pytest.fixture
def samples(tmp_path, monkeypatch):
    monkeypatch.setattr(cost, "IMAGES", 64)
    return crops(tmp_path, 4, side=96)


def test_flops_count_the_attention(samples):
    network = models.create("test_vit", input_size=96)
    blocks, tokens, width = len(network.backbone.blocks), 6 * 6 + 1, 64
    linear = tokens * width * width * (3 + 1 + 2 * 3)  # qkv, its projection, and an MLP three times as wide
    products = 36 * 768 * width + blocks * (linear + 2 * tokens * tokens * width) + width
    measured = cost.measure_cost(Predictor(network, Runtime(CPU, 0)), samples)
    assert measured["gflops"] == pytest.approx(2 * products / 1e9)


def test_timing_goes_on_once_the_batch_is_halved(samples):
    predictor = Predictor(Cramped(), Runtime(CPU, 0))
    predictor.on_cpu = False  # so that it takes whole batches, as on a GPU
    assert cost.measure_cost(predictor, samples)["seconds"] > 0
    assert predictor.batch_size == 4
