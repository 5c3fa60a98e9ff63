import csv
import io
import json
import os
from pathlib import Path

import pandas as pd
import pytest

from fakeline.prediction import text
from fakeline.prediction.run import TrainedRun
from fakeline.prediction.scoring import Prediction

FRAMES = pd.DataFrame({"face": [0, 1, 0, 0], "frame": [0, 0, 5, 10], "score": [0.9, 0.7, 0.1, 0.2]}).assign(
    x0=-3.2, y0=1.0, x1=50.0, y1=60.0
)


def run(profile="paper", synthetic=False):
    return TrainedRun(
        Path("weights.safetensors"), {"model": "famdnet", "profile": profile, "synthetic": synthetic}
    )


def predictions(name="a.mp4"):
    return [
        Prediction(Path(name), "ok", "", 12, [0, 5, 10], FRAMES),
        Prediction(
            Path("wall.mp4"), "no_face", "no face in the 3 frames searched", 12, [0, 5, 10], FRAMES[:0]
        ),
    ]


def read(table):
    return list(csv.DictReader(io.StringIO(table)))


@pytest.mark.parametrize(
    ("per", "scores", "verdicts"),
    [
        ("video", [0.7], ["fake"]),
        ("face", [0.4, 0.7], ["real", "fake"]),
        ("frame", [0.9, 0.7, 0.1, 0.2], ["fake", "fake", "real", "real"]),
    ],
)
def test_each_level_keeps_the_file_with_no_face(per, scores, verdicts):
    *scored, wall = read(text.as_csv(predictions(), run(), per))
    assert [float(row["score"]) for row in scored] == pytest.approx(scores)
    assert [row["verdict"] for row in scored] == verdicts
    assert (wall["path"], wall["verdict"], wall["score"]) == ("wall.mp4", "no face", "")


@pytest.mark.parametrize("name", ["=1+1.mp4", "+a.mp4", "-a.mp4", "@a.mp4", " =a.mp4"])
def test_formulas_stay_text_and_negative_numbers_stay_numbers(name):
    row = read(text.as_csv(predictions(name), run(), "frame"))[0]
    assert (row["path"], row["x0"]) == (f"'{name}", "-3")


def test_names_are_neither_markup_nor_control_codes(capsys):
    text.print_table(predictions(os.fsdecode(b"[red]\x1b\xff")), run(), "face")
    assert r"[red]\x1b\xff" in capsys.readouterr().out


@pytest.mark.parametrize(("trained", "words"), [(run("demo", True), "synthetic"), (run("quick"), "reduced")])
def test_every_output_carries_the_caveat(trained, words, capsys):
    text.print_table(predictions(), trained, "video")
    assert words in capsys.readouterr().out
    assert all(words in row["caveat"] for row in read(text.as_csv(predictions(), trained, "frame")))
    assert words in json.loads(text.as_json(predictions(), trained))["caveat"]
    assert run().caveat == ""
