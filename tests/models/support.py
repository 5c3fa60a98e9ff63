import torch
from torch.nn import functional

from fakeline import models

EVERY_NETWORK = [*models.names(), "test_efficientnet"]
BOX_DETECTORS = [name for name in models.names() if models.view(name) == "scene"]


def small(name, **options):
    return models.create(name, **{**models.miniature(name), **options})


def shapes_only(name, **options):
    with torch.device("meta"):
        return models.create(name, **options)


def count(module):
    return sum(parameter.numel() for parameter in module.parameters())


def shaken(module, std=0.1):
    """The module with noise on its parameters, so that no initial zero or one hides a mistake."""
    with torch.no_grad():
        for parameter in module.parameters():
            parameter.add_(std * torch.randn_like(parameter))
    return module


def batch(side, device="cpu"):
    """Two images, their boxes and their classes. At 160 px the first box holds cells of every level."""
    boxes = torch.tensor([[[6, 6, 26, 26], [60, 50, 130, 140]], [[40, 30, 100, 110], [0, 0, 0, 0]]]) / 160
    classes = torch.tensor([[1, 0], [0, -1]])
    return tuple(t.to(device) for t in (torch.rand(2, 3, side, side), boxes, classes))


def total_loss(model, images, boxes, classes):
    if hasattr(model, "loss"):
        return sum(model.loss(images, boxes, classes).values())
    return functional.binary_cross_entropy_with_logits(model(images).float(), classes[:, 0].float())
