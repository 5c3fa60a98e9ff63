"""Each paper's recipe under each profile. docs/training.md says which values the papers state."""

from typing import Any

from ..engine.recipe import Recipe

PAPER: dict[str, dict[str, Any]] = {
    "famdnet": {
        "epochs": 30,
        "batch_size": 8,
        "learning_rate": 1e-4,
        "schedule": "step",
        "rate_stages": 6,
        "rate_factor": 0.1,
        "flip_probability": 0.5,
        "jpeg_probability": 0.5,
    },
    "fmsi": {
        "epochs": 60,
        "batch_size": 32,
        "balanced": True,
        "optimiser": "adamw",
        "learning_rate": 5e-4,
        "weight_decay": 0.05,
        "schedule": "cosine",
        "warmup_share": 1 / 60,
        "flip_probability": 0.5,
        # The paper gives no strengths. Blurred real faces look forged, so few are blurred.
        "degrade_probability": 0.1,
        "contrast": 0.2,
        "blur": 1.0,
    },
    "yolov9_arc": {
        "epochs": 120,
        "batch_size": 16,
        "accumulate": 4,
        "optimiser": "sgd",
        "learning_rate": 0.01,
        "momentum": 0.937,
        "weight_decay": 5e-4,
        "sum_gradients": True,
        "clip_norm": 10,
        "ema_decay": 0.9999,
        "schedule": "linear",
        "warmup_share": 3 / 120,
        "rate_factor": 0.01,
        "flip_probability": 0.5,
        "hue": 0.015,
        "saturation": 0.7,
        "value": 0.4,
        "scale": 0.9,
        "shift": 0.1,
        "mosaic_share": 105 / 120,
    },
    "spectranet": {
        "epochs": 30,
        "batch_size": 256,
        "images_per_epoch": 25_600,
        "balanced": True,
        "learning_rate": 5e-4,
        "weight_decay": 1e-5,
        "schedule": "plateau",
        "rate_factor": 0.5,
        "patience_share": 3 / 30,
        "flip_probability": 0.5,
    },
}

# These runs have a fiftieth to a third of the papers' images, and `make learning` shows that they learn.
_COSINE = {"schedule": "cosine", "rate_factor": 0.0, "warmup_share": 0.05}
_FLIP_ONLY = dict.fromkeys(("hue", "saturation", "value", "scale", "shift", "mosaic_share"), 0)
QUICK: dict[str, dict[str, Any]] = {
    # B4's pretrained weights are three times as large as B0's or a ViT's, and so need larger steps.
    "famdnet": {**_COSINE, "epochs": 5, "batch_size": 16, "learning_rate": 1e-3, "jpeg_probability": 0.15},
    "fmsi": {**_COSINE, "epochs": 10, "pretrained_rate_share": 0.1},
    "yolov9_arc": {
        **_COSINE,
        **_FLIP_ONLY,
        "epochs": 20,
        "accumulate": 1,
        "optimiser": "adamw",
        "learning_rate": 2e-3,
        "momentum": 0.9,
        "whiten": True,
        "batch_norm_momentum": 0.1,
    },
    "spectranet": {"epochs": 10},
}

# Miniatures start from random weights and get a few hundred steps. That is too few for the papers' rates,
# and for augmentation that hides the detail which they have to find.
_MINIATURE = {
    "epochs": 3,
    "batch_size": 16,
    "learning_rate": 2e-3,
    "schedule": "cosine",
    "rate_factor": 0.0,
    "warmup_share": 0.05,
    "whiten": True,
    "batch_norm_momentum": 0.2,
    "shift": 0.03,
}
DEMO: dict[str, dict[str, Any]] = {
    "famdnet": {**_MINIATURE, "jpeg_probability": 0},
    # Whitened 16×16 patches let a ViT memorise its frames, and FMSI has a high-pass of its own.
    "fmsi": {**_MINIATURE, "epochs": 4, "learning_rate": 5e-4, "whiten": False, "contrast": 0, "blur": 0},
    "yolov9_arc": {
        **_MINIATURE,
        **dict.fromkeys(("hue", "saturation", "value", "scale", "shift", "mosaic_share", "ema_decay"), 0),
        "batch_size": 8,
        "accumulate": 1,
        "optimiser": "adamw",
        "learning_rate": 4e-3,
        "momentum": 0.9,
    },
    "spectranet": {**_MINIATURE, "images_per_epoch": None},
}

# FMSI's Figure 4 shows its features after epochs 1, 10, 50 and 60 of 60.
SNAPSHOTS = (1 / 60, 10 / 60, 50 / 60, 1.0)

_CHANGES = {"demo": DEMO, "quick": QUICK, "paper": PAPER}


def recipe(protocol: str, profile: str, model: str | None = None) -> Recipe:
    """For the protocol's own detector, unless another `model` is named."""
    values = PAPER[protocol] | _CHANGES[profile][protocol]
    if (
        (protocol, profile) == ("famdnet", "quick")
        and model not in (None, "famdnet")
        and "efficientnet" not in str(model)
    ):
        values["learning_rate"] = PAPER["famdnet"]["learning_rate"]  # a ViT stays at chance at B4's
    return Recipe(**values)
