"""The command that checks the GPU path, on the CPU. Nothing here is about speed."""

import os
import subprocess
import sys
from functools import partial

import pytest

from benchmarks.bench import FAILED
from benchmarks.detector import measure_training
from benchmarks.drawn import draw_samples
from fakeline import models
from tests.engine.support import CPU, Cramped
from tests.support import CHECKOUT

pytestmark = pytest.mark.slow


def benchmark(folder, *arguments):
    for name in ("av", "decord", "dvc", "onnxruntime", "facenet_pytorch"):
        (folder / f"{name}.py").write_text("raise ImportError")
    command = [sys.executable, "-m", "benchmarks.training", "--hardware", '{"device": "cpu"}', *arguments]
    environment = os.environ | {"PYTHONPATH": str(folder)}
    return subprocess.run(command, cwd=CHECKOUT, env=environment, capture_output=True, text=True, check=False)


def test_it_needs_no_video_library_and_no_dvc(tmp_path):
    done = benchmark(tmp_path, "--detectors", "spectranet", "safeguards")
    assert done.returncode == 0, done.stdout + done.stderr
    assert (done.stdout.count("agree"), done.stdout.count("passed")) == (2, 4)


def test_it_gives_up_when_its_time_is_over(tmp_path):
    done = benchmark(tmp_path, "--minutes", "0")
    assert (done.returncode, done.stdout.count("not done in 0 minutes")) == (1, 5)


def test_both_loops_take_the_batch_that_the_plain_one_can_hold(tmp_path):
    samples = draw_samples(tmp_path, models.view("fmsi"), 32)
    row, _ = measure_training("fmsi", partial(Cramped, dropout=0), samples, CPU, full=False)
    assert row.note.startswith("batch 4,")
    assert FAILED not in row.note
