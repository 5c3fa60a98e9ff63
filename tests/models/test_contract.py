"""What the trainer relies on, for every network in the registry."""

import json

import pytest
import safetensors.torch
import torch
from torch.optim.swa_utils import update_bn
from torch.overrides import TorchFunctionMode
from torch.testing import assert_close
from torchvision.ops import complete_box_iou_loss

from fakeline import models
from fakeline.models.common.drop_path import TensorDropPath
from tests.models.support import (
    BOX_DETECTORS,
    EVERY_NETWORK,
    batch,
    count,
    shaken,
    shapes_only,
    small,
    total_loss,
)

DETECTORS = ["famdnet", "fmsi", "spectranet", "yolov9_arc"]
BASELINES = [name for name in EVERY_NETWORK if name not in DETECTORS] + [f"efficientnet_b{n}" for n in "034"]
ABLATIONS = [
    ("famdnet", {"streams": "rgb"}),
    ("famdnet", {"streams": "frequency"}),
    ("famdnet", {"fusion": False}),
    ("famdnet", {"simam": False}),
    ("famdnet", {"n_filters": 2}),
    ("fmsi", {"sfa": False}),
    ("fmsi", {"hfc": False}),
    ("famdnet", {"scaled": False}),
    ("fmsi", {"mask_ratio": 0}),
    ("fmsi", {"mask_ratio": 0.6}),
    ("fmsi", {"sfa_blocks": [1]}),
    ("spectranet", {"fourier": True}),
    ("yolov9_arc", {"akconv": False}),
    ("yolov9_arc", {"cbam": False}),
    ("yolov9_arc", {"auxiliary": False}),
]
every_network = pytest.mark.parametrize("name", EVERY_NETWORK)
every_variant = pytest.mark.parametrize(
    ("name", "options"), [*((name, {}) for name in EVERY_NETWORK), *ABLATIONS], ids=str
)


class NoUploads(TorchFunctionMode):
    """On the meta device a read by the host fails by itself. This also refuses data sent the other way."""

    def __torch_function__(self, function, types, args=(), kwargs=None):
        result = function(*args, **(kwargs or {}))
        from_python = function in (torch.tensor, torch.as_tensor, torch.Tensor.new_tensor)
        if from_python or (isinstance(result, torch.Tensor) and not result.is_meta):
            raise RuntimeError(f"{function.__name__} makes a tensor on the host")
        return result


@every_network
def test_miniature_is_small_and_its_options_are_json(name):
    options = json.loads(json.dumps(models.miniature(name)))
    model = models.create(name, **options)
    assert 90_000 < count(model) < 320_000
    assert model.input_size == (160 if name in BOX_DETECTORS else 96)


@every_network
@torch.no_grad()
def test_any_image_size_gives_the_promised_output_whatever_the_batch(name):
    model, images = small(name).eval(), torch.rand(3, 3, 201, 201)
    output, alone = model(images), model(images[1:2])
    if name in BOX_DETECTORS:
        assert [t.shape for t in output] == [(3, 525, 4), (3, 525, 2)]  # 20² + 10² + 5² cells
        assert all(t.min() >= 0 and t.max() <= 1 for t in output)
        assert_close([t[1:2] for t in output], list(alone))
    else:
        assert output.shape == (3,)
        assert_close(output[1:2], alone)


@every_variant
def test_every_parameter_gets_a_gradient(name, options):
    model = shaken(small(name, **options), std=0.02)
    for _ in range(2):  # dropout and a ReLU of one channel can each silence a parameter once
        total_loss(model, *batch(model.input_size)).backward()
    silent = [n for n, p in model.named_parameters() if p.grad is None or not p.grad.any()]
    assert [n for n in silent if not n.endswith("gate.2.bias")] == []  # a softmax cancels that bias


@every_network
@pytest.mark.parametrize("dtype", [torch.bfloat16, pytest.param(torch.float16, marks=pytest.mark.slow)])
def test_mixed_precision_and_channels_last_give_the_float32_loss(name, dtype):
    model = shaken(small(name), std=0.02)
    images, boxes, classes = batch(model.input_size)
    torch.manual_seed(1)
    expected = total_loss(model, images, boxes, classes)
    model.to(memory_format=torch.channels_last)
    torch.manual_seed(1)
    with torch.autocast("cpu", dtype):
        loss = total_loss(model, images.contiguous(memory_format=torch.channels_last), boxes, classes)
    loss.backward()
    assert_close(loss, expected, rtol=0.05, atol=0)
    assert all(p.dtype == torch.float32 and p.grad.isfinite().all() for p in model.parameters())


@every_network
@torch.no_grad()
def test_scores_under_mixed_precision_do_not_tie(name):
    model, images = small(name), torch.rand(32, 3, 96, 96)
    update_bn([images], model)
    last = model.head.classes[-1][-1] if name in BOX_DETECTORS else model.classifier[-1]
    last.bias.fill_(4)  # where bfloat16 steps by 1/32
    with torch.autocast("cpu", torch.bfloat16):
        output = model.eval()(images)
    scores = output[1][:, -1, 1] if name in BOX_DETECTORS else output
    assert scores.dtype == torch.float32
    assert len(scores.unique()) > 28


def test_drop_path_drops_whole_images_and_keeps_the_mean():
    layer = TensorDropPath(0.2)
    dropped = layer(torch.ones(5000, 2, 3, 3))
    assert dropped.flatten(1).unique(dim=0).tolist() == [[0] * 18, [1.25] * 18]
    assert dropped.mean() == pytest.approx(1, abs=0.03)
    assert layer.eval()(dropped) is dropped


@pytest.mark.slow
def test_famdnet_compiles_one_graph_for_each_shape_of_block():
    model, graphs = models.create("famdnet", input_size=64), []
    torch.compiler.reset()

    def backend(graph, _):  # one for all, since another backend is another graph
        graphs.append(graph)
        return graph

    for module in model.compile_targets():
        module.compile(dynamic=False, backend=backend)
    with torch._dynamo.config.patch(recompile_limit=64), torch.autocast("cpu", torch.bfloat16):
        model(torch.rand(2, 3, 64, 64))
    assert len(graphs) == 7 * 2 + 1  # each stage's first block and its others, and a stack


@every_variant
def test_a_training_step_never_waits_for_the_host(name, options):
    model, inputs = small(name, **options).to("meta"), batch(200, "meta")
    with NoUploads():
        loss = total_loss(model, *inputs)
    assert loss.is_meta and loss.shape == ()


@pytest.mark.parametrize(
    "mistake",
    [
        lambda x: x.sum().item(),
        lambda x: x[x > 0],
        lambda x: x * torch.tensor([1.0], device=x.device),
        lambda x: x * torch.rand(4).to(x.device),
        lambda x: complete_box_iou_loss(x, x),
    ],
)
def test_the_check_for_waiting_can_fail(mistake):
    x = torch.empty(2, 4, device="meta")
    with pytest.raises(RuntimeError), NoUploads():
        mistake(x)


@pytest.mark.parametrize(("name", "options"), ABLATIONS, ids=str)
@torch.no_grad()
def test_each_switch_changes_the_result_though_shared_weights_are_equal(name, options):
    full = shaken(small(name))
    inputs = batch(full.input_size)

    def loss_with(**options):
        model = shaken(small(name, **options, **{"mask_probability": 1.0} if name == "fmsi" else {}))
        own = model.state_dict()
        shared = {k: v for k, v in full.state_dict().items() if k in own and own[k].shape == v.shape}
        model.load_state_dict(shared, strict=False)
        torch.manual_seed(1)
        return total_loss(model, *inputs)

    assert loss_with() == loss_with()
    assert loss_with(**options) != loss_with()


@every_network
@torch.no_grad()
def test_weights_survive_safetensors(name):
    trained, fresh, images = shaken(small(name)).eval(), small(name).eval(), torch.rand(1, 3, 96, 96)
    fresh.load_state_dict(safetensors.torch.load(safetensors.torch.save(trained.state_dict())))
    assert_close(fresh(images), trained(images), rtol=0, atol=0)


@pytest.mark.parametrize("name", DETECTORS)
def test_compile_targets_run_in_training_and_do_not_nest(name):
    model, ran = small(name), []
    targets = list(model.compile_targets())
    for target in targets:
        target.register_forward_hook(lambda module, *_: ran.append(module))
    total_loss(model, *batch(96))
    assert len(targets) > 1 and set(ran) == set(targets)
    inside = [module for target in targets for module in target.modules()]
    assert len(inside) == len(set(inside))


@pytest.mark.parametrize("images", [torch.zeros(1, 3, 96, 96, dtype=torch.uint8), torch.zeros(1, 96, 96, 3)])
def test_bytes_and_channels_at_the_end_are_refused(images):
    with pytest.raises(ValueError, match="B×3×S×S floats"):
        small("spectranet")(images)


@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [
        *(("famdnet", {"n_filters": n}, 17_930_509 + 28_288 * (n - 4)) for n in (2, 4, 6, 8)),
        ("fmsi", {}, pytest.approx(124e6, abs=0.5e6)),
        ("fmsi", {"sfa": False}, 85_798_656 + 769),
        ("spectranet", {}, 40_738_009),
        ("spectranet", {"fourier": True}, 41_128_025),
        ("yolov9", {}, 32_765_612),
        ("yolov9_akconv", {}, 31_041_724),
        ("yolov9_arc", {}, 31_070_622),
        ("yolov9_arc", {"auxiliary": False}, 18_372_600),
    ],
    ids=str,
)
def test_parameters_at_full_size(name, options, expected):
    assert count(shapes_only(name, **options)) == expected


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "options"),
    [
        *((name, {}) for name in DETECTORS),
        *((name, {"input_size": 160}) for name in BASELINES),  # every layer, on fewer pixels
        ("spectranet", {"fourier": True}),
    ],
    ids=str,
)
def test_real_optimiser_steps_at_full_size(name, options):
    model = models.create(name, **options)
    inputs, losses = batch(model.input_size), []
    start = [parameter.detach().clone() for parameter in model.parameters()]
    optimiser = torch.optim.Adam(model.parameters(), 1e-5, fused=True)
    for _ in range(3):
        torch.manual_seed(1)  # the same dropout and masks, so that only the weights differ
        loss = total_loss(model, *inputs)
        loss.backward()
        optimiser.step()
        optimiser.zero_grad()
        losses.append(loss.item())
    assert all(parameter.isfinite().all() for parameter in model.parameters())
    unmoved = sum(map(torch.equal, start, model.parameters()))
    assert unmoved < 0.1 * len(start)  # a level of the head may be given no box
    if name not in BOX_DETECTORS:  # their targets move with their predictions, so the first steps can rise
        assert losses[-1] < losses[0]
