"""Task-aligned assignment and the three loss terms. Shapes are static and nothing is read by the host."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from .head import BINS, CLASSES, Prediction

CELLS_PER_BOX = 10
# YOLOv9 weighs the class by 0.5. Here finding a face is easy and judging it is hard.
GAINS = {"box": 7.5, "class": 8.0, "dfl": 1.5}
EPSILON = 1e-7


def complete_iou(a: Tensor, b: Tensor) -> Tensor:
    """CIoU of xyxy boxes, broadcast. torchvision's indexes by a mask, which a CUDA graph cannot hold."""
    (a_low, a_high), (b_low, b_high) = a.chunk(2, -1), b.chunk(2, -1)
    (a_width, a_height), (b_width, b_height) = (a_high - a_low).unbind(-1), (b_high - b_low).unbind(-1)
    width, height = (a_high.minimum(b_high) - a_low.maximum(b_low)).clamp(min=0).unbind(-1)
    overlap = width * height
    iou = overlap / (a_width * a_height + b_width * b_height - overlap + EPSILON)
    diagonal = (a_high.maximum(b_high) - a_low.minimum(b_low)).square().sum(-1)
    distance = (a_low + a_high - b_low - b_high).square().sum(-1) / 4
    angle = torch.atan(a_width / (a_height + EPSILON)) - torch.atan(b_width / (b_height + EPSILON))
    aspect = 4 / math.pi**2 * angle.square()
    alpha = (aspect / (1 - iou + aspect + EPSILON)).detach()
    return iou - distance / (diagonal + EPSILON) - alpha * aspect


def _distances(centres: Tensor, boxes: Tensor) -> Tensor:
    """From points to the left, top, right and bottom of boxes: all positive inside."""
    return torch.cat([centres - boxes[..., :2], boxes[..., 2:] - centres], -1)


@torch.no_grad()
def assign(prediction: Prediction, boxes: Tensor, classes: Tensor) -> tuple[Tensor, Tensor]:
    """The K best cells of each true box and their soft targets, both B×M×K.

    A target of 0 marks a slot that does not count: padding, a cell outside the box, or a cell lost to
    a box that fits it better. `boxes` is B×M×4 in pixels; `classes` is B×M, with -1 for padding.
    """
    truth = boxes[:, :, None]
    eligible = (_distances(prediction.centres, truth).amin(-1) > 0) & (classes >= 0)[..., None]
    fit = complete_iou(prediction.boxes[:, None], truth).clamp(min=0) * eligible
    scores = prediction.class_logits.sigmoid().mT.gather(1, classes.clamp(min=0)[..., None].expand_as(fit))
    alignment, cells = (scores.sqrt() * fit**6).topk(CELLS_PER_BOX)

    chosen_fit = fit.gather(2, cells)
    owner = torch.zeros_like(fit).scatter(2, cells, chosen_fit).argmax(1)
    box_index = torch.arange(boxes.shape[1], device=boxes.device)[:, None]
    kept = owner.gather(1, cells.flatten(1)).view_as(cells) == box_index
    alignment, chosen_fit = alignment * kept, chosen_fit * kept

    best = alignment.amax(2, keepdim=True).clamp(min=torch.finfo(fit.dtype).tiny)
    return cells, alignment / best * chosen_fit.amax(2, keepdim=True)


def _at(values: Tensor, cells: Tensor) -> Tensor:
    """B×A×D values at B×M×K cells, as B×M×K×D."""
    index = cells.flatten(1)[..., None].expand(-1, -1, values.shape[-1])
    return values.gather(1, index).view(*cells.shape, -1)


def detection_loss(prediction: Prediction, boxes: Tensor, classes: Tensor) -> dict[str, Tensor]:
    """One head's weighted terms, each multiplied by the batch size. Arguments as for `assign`."""
    cells, targets = assign(prediction, boxes, classes)
    truth, logits = boxes[:, :, None], prediction.class_logits

    overlap = 1 - complete_iou(_at(prediction.boxes, cells), truth)

    slots = (cells * CLASSES + classes.clamp(min=0)[..., None]).flatten(1)
    wanted = torch.zeros_like(logits).flatten(1).scatter_add(1, slots, targets.flatten(1)).view_as(logits)

    sides = (_distances(prediction.centres[cells], truth) / prediction.strides[cells]).clamp(0, BINS - 1.01)
    two_bins = (1 - (sides[..., None] - torch.arange(BINS, device=sides.device)).abs()).clamp(min=0)
    side_logits = _at(prediction.side_logits.flatten(2), cells).view_as(two_bins)
    focal = -(two_bins * side_logits.log_softmax(-1)).sum(-1).mean(-1)

    terms = {
        "box": (targets * overlap).sum(),
        "class": functional.binary_cross_entropy_with_logits(logits, wanted, reduction="sum"),
        "dfl": (targets * focal).sum(),
    }
    scale = len(boxes) / targets.sum().clamp(min=1)
    return {name: GAINS[name] * scale * term for name, term in terms.items()}
