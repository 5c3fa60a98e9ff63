"""retinaface-pytorch's ResNet-50 network under our box decoding. It is heavy enough to want a GPU."""

import os
import zipfile
from pathlib import Path

import numpy as np
import torch
from retinaface.network import RetinaFace as Network

from ..gpus import find_device
from .checkpoints import read_state_dict
from .retinaface import RetinaFace


def load(checkpoint: Path, wanted: str) -> RetinaFace:
    """`wanted` is hardware.device. Workers spread over the GPUs that it allows, by their process numbers."""
    torch.set_num_threads(1)  # so that crops do not depend on the number of workers
    torch.backends.cudnn.allow_tf32 = False  # nor on the kind of card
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
    """The published file is a zip archive around the checkpoint."""
    if checkpoint.suffix != ".zip":
        return checkpoint.read_bytes()
    with zipfile.ZipFile(checkpoint) as archive:
        return archive.read(archive.namelist()[0])
