import math
from copy import deepcopy

import pytest
import torch
from torch import nn
from torch.optim.swa_utils import get_ema_multi_avg_fn
from torch.utils._python_dispatch import TorchDispatchMode

from fakeline import models
from fakeline.pipeline.engine.devices.hardware import Hardware
from fakeline.pipeline.engine.devices.runtime import Runtime
from fakeline.pipeline.engine.recipe import Recipe
from fakeline.pipeline.engine.training.learner import Learner
from fakeline.pipeline.engine.training.tuning import tune
from fakeline.pipeline.protocols.papers import PAPERS
from tests.engine.support import Tiny, shipped_recipe

IMAGES = torch.randint(256, (12, 16, 16, 3), dtype=torch.uint8, generator=torch.Generator().manual_seed(0))
LABELS = torch.arange(12.0) % 2
TORCHS = {
    "adam": torch.optim.Adam,
    "adamw": torch.optim.AdamW,
    "sgd": lambda groups: torch.optim.SGD(groups, momentum=0.9, nesterov=True),
}


def learner_of(network, recipe, **hardware):
    return Learner(network, recipe, Runtime(Hardware(device="cpu", **hardware), 0))


@pytest.mark.parametrize(
    ("changes", "hardware"),
    [
        ({"optimiser": "adam"}, {}),
        ({"optimiser": "adamw", "batch_size": 6, "accumulate": 2}, {}),
        ({"optimiser": "sgd"}, {"max_batch": 5}),  # parts of 5, 5 and 2
        ({"optimiser": "sgd", "sum_gradients": True}, {}),
        ({"optimiser": "sgd", "clip_norm": 0.01}, {}),
        ({"optimiser": "sgd", "clip_norm": 0.01}, {"precision": "float16"}),
        ({"optimiser": "sgd"}, {"precision": "bfloat16"}),
        pytest.param({"optimiser": "sgd"}, {"tune": True}, marks=pytest.mark.slow),
    ],
    ids=str,
)
def test_steps_equal_those_of_a_textbook_loop(changes, hardware):
    settings = {"batch_size": 12, "weight_decay": 0.1, "pretrained_rate_share": 0.5, "ema_decay": 0.9}
    recipe = Recipe(epochs=1, learning_rate=1, **settings | changes)
    torch.manual_seed(0)
    plain = Tiny(batch_norm=False, dropout=0)
    average, learner = deepcopy(plain), learner_of(deepcopy(plain), recipe, **hardware)
    tune(learner, IMAGES, LABELS)
    groups = [
        {"params": [p], "weight_decay": 0.1 * ("weight" in name)} for name, p in plain.named_parameters()
    ]
    optimiser, total = TORCHS[recipe.optimiser](groups), 0
    for number, rate in enumerate([0.1, 0.05, 0.02], 2000):
        learner.step(IMAGES, LABELS, number=number, rate=rate, mosaic=False)

        for group, share in zip(optimiser.param_groups, [0.5, 0.5, 1, 1], strict=True):
            group["lr"] = rate * share
        optimiser.zero_grad()
        loss = nn.BCEWithLogitsLoss()(plain(IMAGES.permute(0, 3, 1, 2) / 255), LABELS)
        (loss * (12 if recipe.sum_gradients else 1)).backward()
        nn.utils.clip_grad_norm_(plain.parameters(), recipe.clip_norm or math.inf)
        optimiser.step()
        decay = 0.9 * (1 - math.exp(-(number + 1) / 2000))
        get_ema_multi_avg_fn(decay)(list(average.parameters()), list(plain.parameters()), None)
        total += loss.item()

    tolerance = {"atol": 3e-4 if "precision" in hardware else 1e-5, "rtol": 0}
    torch.testing.assert_close(learner.network.state_dict(), plain.state_dict(), **tolerance)
    torch.testing.assert_close(learner.eval_model.state_dict(), average.state_dict(), **tolerance)
    assert learner.loss_sums.item() == pytest.approx(total, abs=10 * tolerance["atol"])


class Recorder(TorchDispatchMode):
    """Every operation with its arguments, tensors reduced to their shapes: what a CUDA graph would freeze."""

    def __init__(self):
        super().__init__()
        self.calls = []

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        if operation.namespace == "aten":
            frozen = torch.utils._pytree.tree_map_only(torch.Tensor, lambda x: x.shape, (args, kwargs))
            self.calls.append((operation.overloadpacket.__name__, frozen))
        return operation(*args, **kwargs or {})


@pytest.mark.parametrize("name", [*PAPERS, "loss scaling"])
def test_a_step_is_fit_for_a_cuda_graph(name):
    """It reads nothing back, uploads nothing, repeats the same operations, and keeps its state in place."""
    changes = {"batch_size": 2, "accumulate": 2, "exposure": 1, "downscale": 2, "noise": 1, "shift": 0.1}
    if name in PAPERS:
        recipe = Recipe(**shipped_recipe(name, "paper").model_dump() | changes)
        learner = learner_of(models.create(name, **models.miniature(name)), recipe)
    else:
        learner = learner_of(Tiny(), Recipe(epochs=1, learning_rate=1, **changes), precision="float16")
    targets = torch.tensor([[0.2, 0.2, 0.7, 0.8, 1]] * 4) if name == "yolov9_arc" else LABELS[:4]
    tune(learner, IMAGES[:4], targets)
    addresses = [tensor.data_ptr() for tensor in learner.state().values()]
    recorders, step = [Recorder(), Recorder()], learner.run
    for number, recorder in enumerate(recorders):
        learner.run = lambda *batch, recorder=recorder: record(recorder, step, batch)
        learner.step(
            IMAGES[4 * number :][:4], targets, number=number, rate=0.01 * number, mosaic=bool(number)
        )
    assert recorders[0].calls == recorders[1].calls
    used = {operation for operation, _ in recorders[0].calls}
    assert "convolution_backward" in used
    assert not used & {"_local_scalar_dense", "nonzero", "masked_select", "equal", "lift_fresh"}
    assert addresses == [tensor.data_ptr() for tensor in learner.state().values()]


def record(recorder, function, arguments):
    with recorder:
        function(*arguments)
