"""Helpers that several test files use."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

CHECKOUT = Path(__file__).resolve().parents[1]
SHARED = CHECKOUT.parent / "shared"


def ffmpeg(*arguments):
    """Run the ffmpeg program, the independent reference for decoding. Returns its output."""
    if not shutil.which("ffmpeg"):
        pytest.skip("needs the ffmpeg program")
    command = ["ffmpeg", "-nostdin", "-v", "error", "-y", *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout


def ffmpeg_frames(path, width, height):
    """Every frame as ffmpeg shows it, N×H×W×3 RGB."""
    scale = f"scale={width}:{height}:flags=bicubic+accurate_rnd+full_chroma_int"
    raw = ffmpeg(
        "-i",
        path,
        "-an",
        "-vf",
        scale,
        "-fps_mode",
        "passthrough",
        "-f",
        "rawvideo",
        "-pix_fmt",
        "rgb24",
        "-",
    )
    return np.frombuffer(raw, np.uint8).reshape(-1, height, width, 3)


def fakeline(*arguments, **options):
    """Run the installed command."""
    command = [Path(sys.executable).with_name("fakeline"), *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False, **options)


def reference_eer(labels, scores):
    """The field's usual recipe, on scikit-learn's ROC curve."""
    from sklearn.metrics import roc_curve

    false_alarms, hits, _ = roc_curve(labels, scores)
    return np.interp(0, false_alarms + hits - 1, false_alarms)
