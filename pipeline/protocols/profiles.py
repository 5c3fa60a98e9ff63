"""What each profile sets where params.yaml is empty. The training recipes are in `recipes`."""

from typing import Any, NamedTuple

from ..faces.choice import DetectorName


class Profile(NamedTuple):
    stride: int
    strides: dict[str, int]  # where a dataset differs
    detector: DetectorName
    seeds: int  # for the tables that average over seeds
    frames_per_video: int  # FAMDnet's
    robustness_frames: int  # a video
    miniature: bool = False


PROFILES = {
    "demo": Profile(5, {}, "mtcnn", seeds=2, frames_per_video=32, robustness_frames=1, miniature=True),
    "quick": Profile(10, {}, "retinaface", seeds=1, frames_per_video=32, robustness_frames=4),
    # The longer strides still leave 20,000 real test frames, which FAMDnet's Table 3 draws.
    "paper": Profile(
        1,
        {"celebdf": 3, "wilddeepfake": 2},
        "retinaface",
        seeds=5,
        frames_per_video=270,
        robustness_frames=10,
    ),
}
SCENES = 10  # YOLOv9-ARC takes at most ten frames a video, and nothing takes more of DFDC's 128,000 videos


def default_sampling(profile: Profile, dataset: str) -> dict[str, Any]:
    """The frames that are cropped."""
    stride = profile.strides.get(dataset, profile.stride)
    return {"stride": stride, "budget": SCENES if dataset == "dfdc" else 0, "scenes": SCENES}


def default_frames(profile: Profile, protocol: str) -> dict[str, Any]:
    """The frames that a protocol draws from those."""
    frames: dict[str, dict[str, Any]] = {
        "famdnet": {"frames_per_video": profile.frames_per_video},
        "fmsi": {"every": 5},
        "yolov9_arc": {"frames_per_video": SCENES, "train_frames": (9000, 9000), "test_frames": (1000, 1000)},
        "spectranet": {"train_frames": (42_690, 219_470), "test_frames": (1548, 1524)},
    }
    return frames[protocol]
