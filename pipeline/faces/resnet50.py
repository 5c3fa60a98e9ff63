"""retinaface-pytorch's ResNet-50 network with our box decoding. It is slow without a GPU."""

import os
import zipfile
from pathlib import Path

import numpy as np
import torch
from retinaface.network import RetinaFace as Network

from ..core.gpus import find_device
from .checkpoints import read_state_dict
from .retinaface import RetinaFace


def load(checkpoint: Path, wanted: str) -> RetinaFace:
    """Load the network. `wanted` is hardware.device, whose GPUs the workers share out by process id."""
    torch.set_num_threads(1)  # so that crops do not depend on the number of workers
    torch.backends.cudnn.allow_tf32 = False  # so that crops do not depend on the kind of GPU
    device = torch.device(find_device(wanted, os.getpid()).replace("mps", "cpu"))
    layers = {"layer2": 1, "layer3": 2, "layer4": 3}
    network = Network("Resnet50", pretrained=False, in_channels=256, return_layers=layers, out_channels=256)
    network.load_state_dict(read_state_dict(_unzipped(checkpoint)))
    network.to(device).eval()
    mean, deviation = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], device=device) * 255

    @torch.inference_mode()
    def run(image: np.ndarray) -> list[np.ndarray]:
        batch = ((torch.from_numpy(image).to(device) - mean) / deviation).permute(2, 0, 1)[None]
        return [output[0].cpu().numpy() for output in network(batch)]

    return RetinaFace(run)


def _unzipped(checkpoint: Path) -> bytes:
    """Return the checkpoint's bytes. The published file wraps them in a zip archive."""
    if checkpoint.suffix != ".zip":
        return checkpoint.read_bytes()
    with zipfile.ZipFile(checkpoint) as archive:
        return archive.read(archive.namelist()[0])
