"""An optimisation that fails or changes the step is dropped alone, and the run is the eager one."""

import sysconfig

import pytest
import torch

from fakeline import models
from fakeline.pipeline.core.files import read_json
from fakeline.pipeline.engine.devices import graphs
from fakeline.pipeline.engine.devices.hardware import Hardware
from fakeline.pipeline.engine.devices.memory import halve_until_it_fits
from fakeline.pipeline.engine.devices.runtime import Runtime
from fakeline.pipeline.engine.recipe import Recipe
from fakeline.pipeline.engine.training import tuning
from fakeline.pipeline.engine.training.learner import Learner
from fakeline.pipeline.engine.training.trainer import train
from fakeline.pipeline.engine.training.tuning import Tuning, tune
from tests.engine.support import Tiny, shipped_recipe

RECIPE = Recipe(epochs=1, batch_size=8, learning_rate=0.02, flip_probability=0.5)
IMAGES = torch.randint(256, (8, 96, 96, 3), dtype=torch.uint8, generator=torch.Generator().manual_seed(0))
LABELS = torch.arange(8.0) % 2


def run(data, folder, tuned):
    train(Tiny, RECIPE, *data, folder, seed=0, about={}, hardware=Hardware(device="cpu", tune=tuned))
    return read_json(folder / "run.json")["compiled"], (folder / "weights.safetensors").read_bytes()


def crashing(forward, **_):
    def compiled(x):
        raise OSError("gcc exited with 1\nand a page of text")

    return compiled


def with_wrong_values(forward, **_):
    return lambda x: forward(x) + 3


def with_wrong_gradients(forward, **_):
    return lambda x: forward(x.detach()) + 0 * x.sum()


@pytest.mark.parametrize(
    ("compiler", "said"),
    [
        (crashing, "gcc exited with 1\n"),
        (with_wrong_values, "its loss is"),
        (with_wrong_gradients, "its gradient"),
    ],
)
def test_a_faulty_compiler_is_named_and_leaves_no_trace(data, tmp_path, monkeypatch, capsys, compiler, said):
    monkeypatch.setattr(torch, "compile", compiler)
    monkeypatch.setattr("fakeline.pipeline.engine.devices.compiling.compiler_fault", lambda device: "")
    assert run(data, tmp_path / "tuned", True) == run(data, tmp_path / "eager", False)
    assert f"Going on without compiling, more slowly: {said}" in capsys.readouterr().err


@pytest.mark.parametrize("missing", ["Python.h", "compiler"])
def test_what_the_machine_lacks_is_named(data, tmp_path, monkeypatch, capsys, missing):
    monkeypatch.setenv("CXX", "no-such-program" if missing == "compiler" else "sh")
    monkeypatch.setattr(sysconfig, "get_path", lambda name: str(tmp_path))
    assert not run(data, tmp_path, True)[0]
    assert missing in capsys.readouterr().err


def failing_capture(step, *_):
    raise RuntimeError("CUDA error: operation failed due to a previous error during capture")


@pytest.mark.parametrize(
    ("capture", "kept"),
    [
        (lambda step, *_: step, True),
        (failing_capture, False),
        (lambda step, examples, _: lambda *batch: step(*examples), False),
        (lambda step, *_: lambda *batch: None, False),
        (lambda step, *_: lambda images, targets: step(images, 1 - targets), False),
    ],
)
def test_a_faulty_graph_is_dropped_and_compiling_stays(monkeypatch, capture, kept):
    """Stand-ins take the place of the compiler and of the capture, which needs a GPU."""
    monkeypatch.setattr(torch, "compile", lambda forward, **_: forward)
    monkeypatch.setattr("fakeline.pipeline.engine.devices.compiling.compiler_fault", lambda device: "")
    monkeypatch.setattr(tuning, "capture", capture)
    runtime = Runtime(Hardware(device="cpu", tune=True), 0)
    learner = Learner(Tiny(), RECIPE, runtime)
    runtime.graphs = True
    assert tune(learner, IMAGES, LABELS) == Tuning(compiled=True, cuda_graph=kept)
    learner.step(IMAGES, LABELS, number=0, rate=0.1, mosaic=False)
    assert learner.loss_sums.item() == pytest.approx(0.7, abs=0.15)


@pytest.mark.parametrize("stale", [False, True])
def test_a_scoring_graph_that_ignores_its_input_is_dropped(monkeypatch, capsys, stale):
    monkeypatch.setattr(graphs, "capture", lambda f, examples, _: (lambda x: f(*examples)) if stale else f)
    runtime = Runtime(Hardware(device="cpu"), 0)
    runtime.graphs = True
    assert graphs.prepare(torch.exp, [torch.ones(3)], runtime)(torch.ones(1)).item() == pytest.approx(2.71828)
    assert ("without a CUDA graph" in capsys.readouterr().err) == stale


@pytest.mark.slow
@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_the_real_compiler_passes_the_check_with_dropped_paths(precision):
    torch.manual_seed(0)
    network = models.create("famdnet", **models.miniature("famdnet") | {"drop_path": 0.5})
    network.compile_targets = lambda: [network.stacks[0].frequency, network.backbone.blocks[0][0]]
    runtime = Runtime(Hardware(device="cpu", tune=True, precision=precision), 0)
    assert tune(Learner(network, shipped_recipe("famdnet", "quick"), runtime), IMAGES, LABELS).compiled


@pytest.mark.parametrize(
    "message",
    [
        "CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`",
        "CUDA error: CUBLAS_STATUS_NOT_INITIALIZED when calling `cublasCreate(handle)`",
        "cuFFT error: CUFFT_ALLOC_FAILED",
        "cuFFT error: CUFFT_INTERNAL_ERROR",
        "cuDNN error: CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED",
        "FIND was unable to find an engine to execute this computation",
    ],
)
def test_each_librarys_lack_of_memory_halves_the_batch(message):
    def attempt(size, message=message):
        if size > 3:
            raise RuntimeError(message)
        return size

    assert halve_until_it_fits(attempt, 12) == 3
    with pytest.raises(RuntimeError, match="shapes"):
        halve_until_it_fits(lambda size: attempt(size, "shapes cannot be multiplied"), 12)


@pytest.mark.parametrize(("precision", "allowed"), [("float32", False), ("bfloat16", True)])
def test_float32_means_no_tf32(precision, allowed):
    with Runtime(Hardware(device="cpu", precision=precision), 0).active():
        assert torch.backends.cudnn.allow_tf32 == allowed
    assert torch.backends.cudnn.allow_tf32


@pytest.mark.slow
def test_the_real_compiler_passes_the_check_with_akconv():
    torch.manual_seed(0)
    network = models.create("yolov9_arc", **models.miniature("yolov9_arc"), auxiliary=False)
    network.compile_targets = lambda: [network.backbone.stages[0][2].links[0][1]]
    learner = Learner(
        network, shipped_recipe("yolov9_arc", "demo"), Runtime(Hardware(device="cpu", tune=True), 0)
    )
    assert tune(learner, IMAGES, torch.tensor([[0.2, 0.2, 0.7, 0.8, 1]] * 8)).compiled
