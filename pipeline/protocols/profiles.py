"""What each profile sets where params.yaml is empty. Datasets and protocols add their own values."""

from typing import NamedTuple

from ..faces.choice import DetectorName


class Profile(NamedTuple):
    stride: int
    detector: DetectorName
    seeds: int  # for the tables that average over seeds
    robustness_frames: int  # per video
    miniature: bool = False


PROFILES = {
    "demo": Profile(stride=5, detector="mtcnn", seeds=2, robustness_frames=1, miniature=True),
    "quick": Profile(stride=10, detector="retinaface", seeds=1, robustness_frames=4),
    "paper": Profile(stride=1, detector="retinaface", seeds=5, robustness_frames=10),
}
SCENES = 10  # whole frames kept per video. No protocol takes more

# Runs under `quick` see a fiftieth to a third of the papers' images. `make learning` shows that they learn.
SHORT_COSINE = {"schedule": "cosine", "rate_factor": 0.0, "warmup_share": 0.05}
# Miniatures start from random weights and get a few hundred steps. That is too few for the papers' learning
# rates, and for augmentation that hides the detail which the networks must find.
MINIATURE_RECIPE = SHORT_COSINE | {
    "epochs": 3,
    "batch_size": 16,
    "learning_rate": 2e-3,
    "whiten": True,
    "batch_norm_momentum": 0.2,
    "shift": 0.03,
}
