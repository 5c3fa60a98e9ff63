"""The face detectors by name, and where their weights come from."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from platformdirs import user_cache_path

from ..core.errors import InputError
from ..core.files import file_digest
from ..core.gpus import survey, usable
from ..core.guard import stall_timer_paused
from ..core.imports import paused_gc

if TYPE_CHECKING:
    from .detection import Detector

DetectorName = Literal["retinaface", "retinaface_r50", "mtcnn"]
MOBILENET = {
    "repo_id": "py-feat/retinaface",
    "filename": "mobilenet0.25_Final.pth",
    "revision": "31702389094fccc7060c15299e6ad712ee880de6",
}
RESNET50 = (
    "https://github.com/ternaus/retinaface/releases/download/0.01/"
    "retinaface_resnet50_2020-07-20-f168fae3c.zip"
)
RESNET50_SHA256 = "f168fae3ce6d6d3af69dd712049bfe857d3bc1422f715ac8ddfdf552ed7070ef"
PUBLISHED = {  # what identifies each detector's own weights
    "retinaface": "5f88f7957d9eaef82b49b9e0202bc56e97292e2aede2999209accd34442cc4df",
    "retinaface_r50": RESNET50,
    "mtcnn": "facenet-pytorch 2.5.3",
}
WORKERS_PER_GPU = 4
SETTING = "faces.weights (--weights on the command line)"


@dataclass(frozen=True)
class DetectorChoice:
    """Says which detector to load. It is small and picklable, so that each worker can load its own."""

    name: DetectorName = "retinaface"
    weights: Path | None = None  # None takes the published ones
    device: str = "auto"  # as hardware.device. Only the ResNet-50 runs on a GPU
    sha256: str = ""  # identifies `weights` in a clone that lacks the file and so cannot crop

    def workers(self, jobs: int | None) -> int:
        """Return the number of cropping processes: `jobs` if set, or else -1 for one per core.

        On GPUs the default is a few per card, since each process holds about a gigabyte of GPU memory.
        """
        if jobs or self.name != "retinaface_r50":
            return jobs or -1
        from joblib import cpu_count

        gpus = usable(survey(self.device), cpu_will_do=self.device == "auto")
        return min(WORKERS_PER_GPU * len(gpus), cpu_count()) or -1

    def identity(self) -> str:
        """Return a string that identifies the weights, without downloading them."""
        if self.weights is None:
            return PUBLISHED[self.name]
        if self.name == "mtcnn":
            raise InputError(f"{SETTING} is set, but the detector is mtcnn, which brings its own weights.")
        if not self.weights.is_file():
            if self.sha256:
                return self.sha256
            raise InputError(f"{SETTING} names {self.weights}, which is not a file.")
        return file_digest(self.weights)

    def load(self) -> "Detector":
        """The detector, loaded once per process. Published weights are downloaded on first use."""
        with stall_timer_paused():
            return _load(self)


@cache
def _load(choice: DetectorChoice) -> "Detector":
    if choice.name == "mtcnn":
        with paused_gc():
            from .mtcnn import Mtcnn

        return Mtcnn()
    load: Callable[[Path], Detector]
    if choice.name == "retinaface":
        from .mobilenet import load
    elif find_spec("retinaface"):
        from . import resnet50

        load = partial(resnet50.load, wanted=choice.device)
    else:
        raise InputError("retinaface_r50 needs: pip install --no-deps retinaface-pytorch==0.0.7")
    weights = choice.weights or download(choice.name)
    try:
        return load(weights)
    except OSError as error:  # an OSError would be mistaken for a fault of each video
        raise InputError(f"The face detector cannot be loaded: {error}") from error
    except InputError:
        raise
    except Exception as error:  # a file that is not the expected checkpoint can fail in any way
        cause = f"{type(error).__name__}: {error}".splitlines()[0][:200]
        raise InputError(f"{choice.name} cannot be loaded from {weights}. See {SETTING}.\n{cause}") from error


def download(name: DetectorName) -> Path:
    try:
        return _download_mobilenet() if name == "retinaface" else _download_resnet50()
    except Exception as error:
        source = "{filename} from huggingface.co/{repo_id}".format(**MOBILENET)
        raise InputError(
            f"The weights of {name} could not be downloaded: {error}\n"
            f"Fetch {source if name == 'retinaface' else RESNET50} and give its path as {SETTING}."
        ) from error


def _download_mobilenet() -> Path:
    from huggingface_hub import constants, hf_hub_download

    constants.HF_HUB_DISABLE_TELEMETRY = True
    path = Path(hf_hub_download(MOBILENET["repo_id"], MOBILENET["filename"], revision=MOBILENET["revision"]))
    return _verified(path, PUBLISHED["retinaface"])


def _download_resnet50() -> Path:
    path = user_cache_path("fakeline", ensure_exists=True) / Path(RESNET50).name
    if not path.exists():
        import torch

        torch.hub.download_url_to_file(RESNET50, str(path), hash_prefix=RESNET50_SHA256)
    return _verified(path, RESNET50_SHA256)


def _verified(path: Path, sha256: str) -> Path:
    if file_digest(path) != sha256:
        raise ValueError(f"{path} has the wrong SHA-256")
    return path
