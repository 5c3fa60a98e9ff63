"""Downloads tell Hugging Face nothing about the machine."""

import os
import subprocess
import sys

import pytest

from tests.support import CHECKOUT

PROGRAM = """
import contextlib
from fakeline import models
from huggingface_hub.utils import build_hf_headers
from fakeline.pipeline.faces.choice import download
print("torch/" in build_hf_headers()["user-agent"])
with contextlib.suppress(Exception):
    {}
print("torch/" in build_hf_headers()["user-agent"])
"""


@pytest.mark.parametrize("call", ["models.create('test_resnet', True)", "download('retinaface')"])
def test_telemetry_is_off(call, tmp_path):
    environment = {"PATH": os.environ["PATH"], "HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path)}
    command = [sys.executable, "-c", PROGRAM.format(call)]
    done = subprocess.run(command, cwd=CHECKOUT, env=environment, capture_output=True, text=True)
    assert done.stdout.split() == ["True", "False"], done.stderr
