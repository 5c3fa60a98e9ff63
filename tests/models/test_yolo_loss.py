import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn import functional
from torch.testing import assert_close
from torchvision.ops import box_iou, complete_box_iou, complete_box_iou_loss

from fakeline.models.yolov9_arc.head import Head, Prediction
from fakeline.models.yolov9_arc.loss import assign, complete_iou, detection_loss
from tests.models.support import batch, small

seeds = st.integers(0, 2**31)


def random_boxes(*shape):
    corner = 40 * torch.rand(*shape, 2)
    return torch.cat([corner, corner + 1 + 40 * torch.rand(*shape, 2)], -1)


def row_of_cells(boxes, scores):
    """Twelve cells centred at x = 1, 3, … 23 and y = 5. Those not listed predict a box far away."""
    predicted = torch.tensor([boxes.get(cell, [90, 90, 99, 99]) for cell in range(12)]).float()
    logits = torch.tensor([scores.get(cell, [0.5, 0.5]) for cell in range(12)]).logit()
    centres = torch.tensor([[2.0 * cell + 1, 5] for cell in range(12)])
    return Prediction(predicted[None], logits[None], torch.zeros(1, 12, 4, 16), centres, torch.ones(12, 1))


def targets_by_box(prediction, boxes, classes):
    cells, targets = assign(prediction, torch.tensor([boxes]).float(), torch.tensor([classes]))
    return [
        {cell: target for cell, target in zip(*row, strict=True) if target > 0}
        for row in zip(cells[0].tolist(), targets[0].tolist(), strict=True)
    ]


def test_assignment_by_hand():
    # Concentric squares: CIoU is the ratio of areas, 0.81 and 0.64. Cell 7 fits exactly but lies outside.
    prediction = row_of_cells(
        boxes={1: [0.5, 0.5, 9.5, 9.5], 2: [1, 1, 9, 9], 7: [0, 0, 10, 10]},
        scores={1: [0.9, 0.04], 2: [0.1, 0.81]},
    )
    t1, t2 = 0.2 * 0.81**6, 0.9 * 0.64**6  # 0.0565 and 0.0618: its score puts cell 2 first
    assert targets_by_box(prediction, [[0, 0, 10, 10]], [1]) == [pytest.approx({1: 0.81 * t1 / t2, 2: 0.81})]


def test_a_contested_cell_goes_to_the_better_fit_and_leaves_the_others_maximum():
    prediction = row_of_cells(boxes={2: [1, 1, 9, 9], 0: [2, 2, 8, 8]}, scores={})
    outer, inner = [0, 0, 10, 10], [1, 1, 9, 9]  # cell 0 lies on the inner one's edge, which is outside
    assert targets_by_box(prediction, [outer, inner, inner], [0, 1, -1]) == [
        pytest.approx({0: 0.36}),
        pytest.approx({2: 1.0}),
        {},
    ]


def test_a_box_takes_ten_cells_at_most():
    box = [0, 0, 24, 10]
    prediction = row_of_cells(dict.fromkeys(range(12), box), {i: [0.9 - 0.05 * i, 0.5] for i in range(12)})
    assert sorted(targets_by_box(prediction, [box], [0])[0]) == list(range(10))


@given(seeds)
def test_ciou_and_its_gradient_equal_torchvisions(seed):
    torch.manual_seed(seed)
    a, b = random_boxes(20).requires_grad_(), random_boxes(20)
    ours, theirs = 1 - complete_iou(a, b), complete_box_iou_loss(a, b)
    assert_close(ours, theirs)
    assert_close(torch.autograd.grad(ours.sum(), a), torch.autograd.grad(theirs.sum(), a))


def naive_loss(prediction, boxes, classes):
    wanted, box_term, dfl_term = torch.zeros_like(prediction.class_logits), 0.0, 0.0
    centres = prediction.centres.tolist()
    for image in range(len(boxes)):
        fits = complete_box_iou(boxes[image], prediction.boxes[image]).clamp(min=0).tolist()
        scores, claims = prediction.class_logits[image].sigmoid().tolist(), {}
        for m, (x0, y0, x1, y1) in enumerate(boxes[image].tolist()):
            if (label := int(classes[image, m])) < 0:
                continue
            inside = [a for a, (x, y) in enumerate(centres) if x0 < x < x1 and y0 < y < y1 and fits[m][a] > 0]
            for t, a in sorted((scores[a][label] ** 0.5 * fits[m][a] ** 6, a) for a in inside)[-10:]:
                claims[a] = max(claims.get(a, (0,)), (fits[m][a], t, m))
        for a, (u, t, m) in claims.items():
            own = [claim for claim in claims.values() if claim[2] == m]
            w = t * max(claim[0] for claim in own) / max(claim[1] for claim in own)
            wanted[image, a, classes[image, m]] = w
            box_term += w * (1 - u)
            (x, y), (x0, y0, x1, y1) = centres[a], boxes[image, m].tolist()
            for logits, pixels in zip(
                prediction.side_logits[image, a], [x - x0, y - y0, x1 - x, y1 - y], strict=True
            ):
                distance = min(pixels / float(prediction.strides[a]), 14.99)
                low, log_p = math.floor(distance), logits.log_softmax(0).tolist()
                dfl_term -= w * ((low + 1 - distance) * log_p[low] + (distance - low) * log_p[low + 1]) / 4
    class_term = float(
        functional.binary_cross_entropy(prediction.class_logits.sigmoid(), wanted, reduction="sum")
    )
    scale = len(boxes) / max(float(wanted.sum()), 1)
    return {"box": 7.5 * box_term * scale, "class": 8 * class_term * scale, "dfl": 1.5 * dfl_term * scale}


@given(seeds, st.integers(1, 4), st.sampled_from([1, 8]))
def test_the_loss_equals_loops_over_boxes_and_cells(seed, n_boxes, finer):
    torch.manual_seed(seed)
    grid = Head([16] * 3, 16, input_size=64)
    strides = grid.strides / finer  # at stride 1, distances pass the last bin
    prediction = Prediction(
        random_boxes(2, 84), torch.randn(2, 84, 2), torch.randn(2, 84, 4, 16), grid.centres, strides
    )
    boxes, classes = random_boxes(2, n_boxes), torch.randint(-1, 2, (2, n_boxes))
    terms = {name: float(term) for name, term in detection_loss(prediction, boxes, classes).items()}
    assert terms == pytest.approx(naive_loss(prediction, boxes, classes), rel=1e-3)


@torch.no_grad()
def test_the_auxiliary_head_weighs_a_quarter():
    model, (images, boxes, classes), predictions = small("yolov9_arc"), batch(160), []
    for head in (model.head, model.auxiliary_head):
        head.register_forward_hook(lambda _, __, output: predictions.append(output))
    terms = model.loss(images, boxes, classes)
    main, extra = (naive_loss(prediction, 160 * boxes, classes) for prediction in predictions)
    expected = {name: main[name] + extra[name] / 4 for name in main}
    assert {name: float(term) for name, term in terms.items()} == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize(("n_boxes", "label"), [(0, 0), (3, -1), (3, 1)], ids=["none", "padding", "no area"])
def test_images_without_a_usable_box_teach_only_the_classes(n_boxes, label):
    model = small("yolov9_arc")
    terms = model.loss(
        torch.rand(2, 3, 160, 160), torch.zeros(2, n_boxes, 4), torch.full((2, n_boxes), label)
    )
    sum(terms.values()).backward()
    assert terms["box"] == terms["dfl"] == 0 < terms["class"]
    assert all(parameter.grad.isfinite().all() for parameter in model.parameters())


def test_boxes_and_classes_must_agree_in_shape():
    images, boxes, classes = batch(160)
    with pytest.raises(ValueError, match="B×M×4"):
        small("yolov8n").loss(images, boxes[:, :1], classes)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["yolov9_arc", "yolov8n"])
def test_a_few_images_are_learned_by_heart(name):
    pixels = torch.tensor([[20, 30, 70, 110], [90, 10, 150, 60], [60, 100, 90, 140], [10, 50, 130, 150]])
    images, boxes, classes = 0.3 * torch.rand(4, 3, 160, 160), pixels / 160, torch.tensor([0, 1, 1, 0])
    for image, (x0, y0, x1, y1), label in zip(images, pixels, classes, strict=True):
        image[label, y0:y1, x0:x1] += 0.7
    model, steps = small(name), 450
    optimiser = torch.optim.Adam(model.parameters(), fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.01, total_steps=steps)
    for _ in range(steps):
        optimiser.zero_grad()
        sum(model.loss(images, boxes[:, None], classes[:, None]).values()).backward()
        optimiser.step()
        schedule.step()

    found = model.eval().detect(images, confidence=0.5)
    assert [rows[:, 5].tolist() for rows in found] == classes[:, None].tolist()
    assert box_iou(torch.cat(found)[:, :4], boxes).diagonal().min() > 0.9
