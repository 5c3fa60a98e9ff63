"""facenet-pytorch's MTCNN, whose weights install with it."""

from collections.abc import Sequence
from importlib.resources import files

import numpy as np
import torch
from facenet_pytorch import MTCNN, ONet, PNet, RNet

from .checkpoints import read_state_dict
from .detection import Face


class Cascade(MTCNN):
    """MTCNN for `detect` alone, with its defaults. Its own constructor cannot read its weights any more."""

    def __init__(self, thresholds: Sequence[float] = (0.6, 0.7, 0.7), select_largest: bool = True) -> None:
        torch.nn.Module.__init__(self)
        self.thresholds, self.select_largest = thresholds, select_largest
        self.min_face_size, self.factor, self.device = 20, 0.709, torch.device("cpu")
        for name, build in {"pnet": PNet, "rnet": RNet, "onet": ONet}.items():
            network, weights = build(pretrained=False), files("facenet_pytorch") / "data" / f"{name}.pt"
            network.load_state_dict(read_state_dict(weights.read_bytes()))
            self.add_module(name, network)


class Mtcnn:
    def __init__(self) -> None:
        torch.set_num_threads(1)  # so that crops do not depend on the number of workers
        self.cascade = Cascade(select_largest=False)

    def detect(self, image: np.ndarray, smallest: int = 20) -> list[Face]:
        if min(image.shape[:2]) < smallest:
            return []
        self.cascade.min_face_size = smallest
        boxes, scores, landmarks = self.cascade.detect(image, landmarks=True)
        if boxes is None:
            return []
        return [
            Face(float(score), box.astype(float), points.astype(float))
            for score, box, points in zip(scores, boxes, landmarks, strict=True)
        ]
