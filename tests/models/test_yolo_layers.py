import math

import pytest
import torch
from torch.nn import functional
from torch.testing import assert_close
from torch.utils.flop_counter import FlopCounterMode
from torchvision.ops import deform_conv2d

from fakeline.models.yolov9_arc.akconv import AKConv, sample
from fakeline.models.yolov9_arc.cbam import CBAM
from fakeline.models.yolov9_arc.detector import suppress
from fakeline.models.yolov9_arc.head import Head
from tests.models.support import batch, shaken, shapes_only, small, total_loss


def test_nine_centred_points_equal_deformable_convolution():
    x, weight, offsets = torch.randn(2, 4, 7, 7), torch.randn(6, 4, 3, 3), 2 * torch.randn(2, 9, 7, 7, 2)
    centred = torch.tensor([(dx, dy) for dy in (-1, 0, 1) for dx in (-1, 0, 1)])
    result = functional.conv2d(sample(x, offsets + centred[:, None, None], "zeros"), weight.view(6, 36, 1, 1))
    as_y_then_x = offsets.flip(-1).permute(0, 1, 4, 2, 3).flatten(1, 2)
    assert_close(result, deform_conv2d(x, as_y_then_x, weight, padding=1), rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("right", [0, 1])
def test_akconv_starts_from_its_five_points_and_moves_them(right):
    layer, x = AKConv(3, 4).eval(), torch.randn(1, 3, 6, 6)
    layer.offsets.bias.data[::2] += right
    padded = functional.pad(x, (0, 2, 0, 2), mode="replicate")
    points = [(0, 0), (0, 1), (1, 0), (1, 1), (2, 0)]
    stacked = torch.stack([padded[..., r : r + 6, c + right : c + right + 6] for r, c in points], 2)
    assert_close(layer(x), layer.mix(stacked.flatten(1, 2)))


def test_cbam_follows_equations_1_to_5():
    block, x = shaken(CBAM(64)), torch.randn(2, 64, 5, 5)
    w0, w1 = block.channel[0].weight, block.channel[2].weight
    for f, result in zip(x, block(x), strict=True):
        pooled = f.flatten(1).mean(1), f.flatten(1).max(1).values
        f1 = torch.sigmoid(w1 @ (w0 @ pooled[0]).relu() + w1 @ (w0 @ pooled[1]).relu()).view(64, 1, 1) * f
        planes = torch.stack([f1.mean(0), f1.max(0).values])
        assert_close(result, functional.conv2d(planes, block.spatial.weight, padding=3).sigmoid() * f1)


def test_the_head_measures_sides_in_strides_from_the_cell_that_saw_them():
    head = Head([16, 16, 16], 16, input_size=64).eval()
    for branch in head.sides:
        branch[-1].weight.data.zero_()
        branch[-1].bias.data = 50.0 * functional.one_hot(torch.tensor([1, 2, 3, 4]), 16).flatten()
    head.classes[1] = torch.nn.Conv2d(16, 2, 1, bias=False)
    maps = [torch.zeros(1, 16, side, side) for side in (8, 4, 2)]
    maps[1][0, :, 1, 3] = 1  # row 1, column 3 at stride 16: centred on x = 56, y = 24
    prediction = head(maps)
    cell = 64 + int(prediction.class_logits[0, 64:80, 0].abs().argmax())
    assert prediction.boxes[0, cell].tolist() == pytest.approx([56 - 16, 24 - 32, 56 + 48, 24 + 64])


def test_class_biases_expect_five_objects():
    biases = [branch[-1].bias.tolist() for branch in small("yolov9", input_size=640).head.classes]
    assert biases == [pytest.approx([math.log(2.5 / side**2)] * 2) for side in (80, 40, 20)]


def test_suppression_is_class_wise_sorted_and_limited():
    boxes = torch.tensor([[0, 0, 0.5, 0.5], [0, 0, 0.5, 0.45], [0.6, 0.6, 1, 1], [0, 0.6, 0.3, 1]])
    probabilities = torch.tensor([[0.8, 0], [0.7, 0.6], [0, 0.9], [0.05, 0.05]])
    expected = torch.tensor([[0.6, 0.6, 1, 1, 0.9, 1], [0, 0, 0.5, 0.5, 0.8, 0], [0, 0, 0.5, 0.45, 0.6, 1]])
    assert_close(suppress(boxes, probabilities, confidence=0.1, iou=0.7, limit=100), expected)
    assert_close(suppress(boxes, probabilities, confidence=0.1, iou=0.7, limit=2), expected[:2])
    assert len(suppress(boxes, probabilities, confidence=0.1, iou=0.95, limit=100)) == 4


def test_detect_gives_rows_for_each_image_even_when_there_are_none():
    model, images = small("yolov9_arc").eval(), torch.rand(2, 3, 64, 64)
    assert [rows.shape for rows in model.detect(images, limit=7)] == [(7, 6)] * 2
    assert [rows.shape for rows in model.detect(images, confidence=0.99)] == [(0, 6)] * 2


@pytest.mark.parametrize(
    ("name", "training", "gflops"),
    [
        ("yolov9", True, pytest.approx(131.5, abs=0.06)),
        ("yolov9_arc", True, pytest.approx(125.1, abs=0.06)),
        ("yolov9_arc", False, pytest.approx(70.2, abs=0.06)),  # the auxiliary branch does not run
        ("yolov5", False, pytest.approx(135, rel=0.02)),  # published
    ],
)
def test_cost_of_one_image(name, training, gflops):
    model, inputs = shapes_only(name), batch(640, "meta")
    with FlopCounterMode(display=False) as counter:
        total_loss(model, *inputs) if training else model.eval()(inputs[0])
    assert counter.get_total_flops() / 2e9 == gflops
