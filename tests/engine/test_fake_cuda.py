"""Whole training and scoring steps of every network, on fake CUDA tensors."""

import shutil
from dataclasses import replace

import pytest
import torch
from torch.utils._pytree import tree_leaves

from fakeline import Method, models
from fakeline.pipeline.engine.devices.hardware import Hardware
from fakeline.pipeline.engine.devices.runtime import Runtime
from fakeline.pipeline.engine.inference.predictor import Predictor, finds_boxes
from fakeline.pipeline.engine.methods import create_network, find_method
from fakeline.pipeline.engine.training.learner import Learner
from fakeline.pipeline.preprocess.degradations.batched import to_floats
from fakeline.pipeline.protocols.papers import PAPERS
from tests.engine.fake_cuda import DEVICE, LeftTheDevice, StaysOnDevice, fake_cuda, moved
from tests.engine.support import Tiny, shipped_recipe
from tests.support import CHECKOUT

pytestmark = [
    pytest.mark.skipif(not torch.backends.cuda.is_built(), reason="needs a CUDA build of torch"),
    pytest.mark.filterwarnings("ignore:Accessing the data pointer of FakeTensor"),
]

AMPERE, TURING = (8, 0), (7, 5)
EVERY_AUGMENTATION = {"accumulate": 1, "exposure": 1, "downscale": 2, "noise": 1, "shift": 0.1}
VARIANTS = [
    *((name, {}) for name in (*models.names(), "test_efficientnet")),
    ("famdnet", {"fusion": False, "drop_path": 0.2}),
    ("fmsi", {"hfc": False}),
    ("spectranet", {"fourier": True}),
]


def take_steps(network, protocol, capability=AMPERE, method=None):
    """Returns the precision."""
    recipe = shipped_recipe(protocol, "paper").model_copy(update=EVERY_AUGMENTATION)
    count, side = recipe.batch_size, getattr(network, "input_size", 24)
    with fake_cuda(capability):
        runtime = Runtime(Hardware(), 0)
        learner = Learner(moved(network), recipe, runtime, method)
        images = torch.empty(count, side, side, 3, dtype=torch.uint8, device=DEVICE)
        targets = torch.empty((count, 5) if finds_boxes(network) else count, device=DEVICE)
        with StaysOnDevice() as seen:
            learner.eager_step(images, targets)
            scores = Predictor(learner.eval_model, runtime).eager(to_floats(images))
    assert "convolution_backward" in seen.operations
    trained = set(method.trainable(network) if method and method.trainable else network.parameters())
    assert {parameter for parameter in network.parameters() if parameter.grad is not None} == trained
    return runtime.precision, {tensor.dtype for tensor in tree_leaves(scores)}


def protocol_of(name):
    return "yolov9_arc" if models.view(name) == "scene" else name if name in PAPERS else "famdnet"


@pytest.mark.parametrize(("name", "options"), VARIANTS, ids=str)
def test_a_miniature_stays_on_the_device_and_scores_in_float32(name, options):
    network = models.create(name, **models.miniature(name) | options)
    assert take_steps(network, protocol_of(name)) == ("bfloat16", {torch.float32})


@pytest.mark.slow
@pytest.mark.parametrize("name", PAPERS)
def test_so_does_each_detector_at_full_size_in_float16(name):
    with torch.device("meta"):
        network = models.create(name)
    assert take_steps(network, name, TURING) == ("float16", {torch.float32})


def mix_up(images, labels):
    share = torch.rand((), device=images.device)
    return images.lerp(images.flip(0), share), labels.lerp(labels.flip(0), share)


def test_so_does_a_method_with_every_hook(plugins):
    shutil.copy(CHECKOUT / "docs/examples/self_blend.py", plugins)
    example = find_method("self_blend")
    method = replace(example, augment=mix_up, trainable=lambda network: list(network.parameters())[3:])
    network = create_network("self_blend", **method.miniature)
    assert take_steps(network, "famdnet", method=method) == ("bfloat16", {torch.float32})


def test_a_loss_that_reads_values_back_is_found():
    method = Method(network=Tiny, loss=lambda network, images, labels: network(images)[labels > 0].mean())
    with pytest.raises((LeftTheDevice, RuntimeError), match=r"nonzero|index"):
        take_steps(Tiny(), "famdnet", method=method)


HELD = torch.ones(3, 1, 1)


@pytest.mark.parametrize(
    "mistake",
    [
        lambda x: x * HELD,
        lambda x: x * torch.rand(3, 1, 1).to(x.device),
        lambda x: x * torch.tensor([2.0], device=x.device),
        lambda x: x / x.max().item(),
        lambda x: x - x[x > 0].mean(),
        lambda x: x + torch.arange(24),
    ],
)
def test_a_planted_mistake_is_found(mistake):
    take_steps(Tiny(), "famdnet")
    network = Tiny()
    network.register_forward_pre_hook(lambda _, inputs: mistake(inputs[0]))
    with pytest.raises((LeftTheDevice, RuntimeError)):
        take_steps(network, "famdnet")
