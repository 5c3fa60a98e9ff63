"""A method that trains on real faces alone. It blends its own fakes, and adds a term to the loss."""

import cv2
import numpy as np
import timm
from torch import Tensor, nn
from torch.nn import functional

import fakeline


class Network(nn.Module):
    def __init__(self, pretrained: bool = False, backbone: str = "resnet18", input_size: int = 224) -> None:
        super().__init__()
        self.input_size = input_size
        self.backbone = timm.create_model(backbone, pretrained=pretrained, num_classes=0)
        self.head = nn.Linear(self.backbone.num_features, 1)

    def features(self, images: Tensor) -> Tensor:
        return self.backbone((images - 0.45) / 0.225)

    def forward(self, images: Tensor) -> Tensor:
        return self.head(self.features(images)).squeeze(1)


def blend(face: fakeline.Face, random: np.random.Generator) -> tuple[np.ndarray, float]:
    """Leave half of the faces real. Into the others, blend a resampled and tinted copy of themselves."""
    if random.random() < 0.5:
        return face.image, fakeline.REAL
    size = face.image.shape[:2]
    scale = random.uniform(0.25, 0.6)
    small = cv2.resize(face.image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    copy = cv2.resize(small, size) + random.uniform(-10, 10, 3)

    centre = face.landmarks.mean(0)
    outline = centre + (face.landmarks - centre) * random.uniform(1.3, 1.9)
    mask = cv2.fillConvexPoly(np.zeros(size, np.float32), cv2.convexHull(outline.astype(np.int32)), 1)
    mask = cv2.GaussianBlur(mask, (0, 0), size[0] / 50)[..., None]
    return (mask * copy + (1 - mask) * face.image).clip(0, 255).round().astype(np.uint8), fakeline.FAKE


def loss(network: Network, images: Tensor, labels: Tensor) -> dict[str, Tensor]:
    """The terms are summed. The second pulls the features of real faces together."""
    features = network.features(images)
    logits = network.head(features).squeeze(1).float()
    real = (1 - labels) / (1 - labels).sum().clamp(min=1)  # weights keep shapes fixed, as CUDA graphs need
    unit = functional.normalize(features.float())
    spread = real @ (unit - real @ unit).square().sum(1)
    return {"labels": functional.binary_cross_entropy_with_logits(logits, labels), "spread": 0.1 * spread}


METHOD = fakeline.Method(
    network=Network,
    miniature={"backbone": "test_resnet", "input_size": 96},
    real_only=True,
    transform=blend,
    loss=loss,
    recipe={"optimiser": "adamw", "learning_rate": 2e-4, "batch_size": 32},
    reduced_recipes={"demo": {"learning_rate": 2e-3, "batch_size": 16, "epochs": 6}},
)
