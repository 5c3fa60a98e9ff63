"""What every box detector shares: backbone, neck and head, with their loss and NMS."""

from collections.abc import Iterator

import torch
from torch import Tensor, nn
from torch.nn import functional
from torchvision.ops import batched_nms

from ..common.errors import WeightsError
from ..common.inputs import resize
from ..common.options import Pretrained
from .head import Head
from .layers import Aggregation, scaled
from .loss import detection_loss
from .pyramid import Pyramid

AUXILIARY_WEIGHT = 0.25


def refuse_pretrained(pretrained: Pretrained) -> None:
    if pretrained is not False:
        raise WeightsError(
            "YOLOv5, v8 and v9 train from scratch and have no weights: set `pretrained` to false."
        )


def suppress(boxes: Tensor, probabilities: Tensor, confidence: float, iou: float, limit: int) -> Tensor:
    """Class-wise NMS of one image's A×4 boxes and A×2 probabilities. A cell may stand for both classes."""
    cells, classes = (probabilities > confidence).nonzero(as_tuple=True)
    boxes, scores = boxes[cells], probabilities[cells, classes]
    rows = torch.cat([boxes, scores[:, None], classes[:, None].to(boxes.dtype)], 1)
    return rows[batched_nms(boxes, scores, classes, iou)[:limit]]


class BoxDetector(nn.Module):
    """Finds real and fake faces in whole frames: float32 RGB in [0, 1], B×3×S×S.

    Boxes are xyxy in [0, 1] of the image's side. Class 0 is real and 1 is fake.
    """

    def __init__(
        self,
        backbone: Pyramid,
        neck: Pyramid,
        input_size: int,
        width: float,
        auxiliary: Pyramid | None = None,
    ) -> None:
        super().__init__()
        self.input_size = input_size
        self.backbone, self.neck, self.auxiliary = backbone, neck, auxiliary
        box_width = min(64, scaled(256, width))  # narrower in miniatures only
        self.head = Head(neck.widths, box_width, input_size)
        if auxiliary is not None:
            self.auxiliary_head = Head(auxiliary.widths, box_width, input_size)

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """Every cell's box (B×A×4) and class probabilities (B×A×2), without the auxiliary branch."""
        prediction = self.head(self.neck(self.backbone(resize(images, self.input_size))))
        return (prediction.boxes / self.input_size).clamp(0, 1), prediction.class_logits.sigmoid()

    def loss(self, images: Tensor, boxes: Tensor, classes: Tensor) -> dict[str, Tensor]:
        """The terms "box", "class" and "dfl", whose sum is the loss of the batch (it grows with B).

        `boxes` is B×M×4 and `classes` is B×M int64, where -1 marks padding.
        """
        if boxes.shape != (*classes.shape, 4) or classes.shape[:-1] != images.shape[:1]:
            shapes = ", ".join(str(tuple(t.shape)) for t in (images, boxes, classes))
            raise ValueError(f"Expected B×3×S×S images, B×M×4 boxes and B×M classes, got {shapes}")
        if classes.shape[1] == 0:
            boxes, classes = functional.pad(boxes, (0, 0, 0, 1)), functional.pad(classes, (0, 1), value=-1)
        images, boxes = resize(images, self.input_size), boxes.float() * self.input_size
        maps = self.backbone(images)
        terms = detection_loss(self.head(self.neck(maps)), boxes, classes)
        if self.auxiliary is None:
            return terms
        extra = detection_loss(self.auxiliary_head(self.auxiliary(images, maps)), boxes, classes)
        return {name: term.add(extra[name], alpha=AUXILIARY_WEIGHT) for name, term in terms.items()}

    @torch.no_grad()
    def detect(
        self, images: Tensor, confidence: float = 0.001, iou: float = 0.7, limit: int = 100
    ) -> list[Tensor]:
        """Per image, N×6 rows of (x0, y0, x1, y1, score, class), best first. Call it in eval mode."""
        boxes, probabilities = self(images)
        return [suppress(b, p, confidence, iou, limit) for b, p in zip(boxes, probabilities, strict=True)]

    def compile_targets(self) -> Iterator[nn.Module]:
        return (module for module in self.modules() if isinstance(module, Aggregation))
