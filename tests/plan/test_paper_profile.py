"""The plan under `paper`, against the runs and recipes that the papers describe."""

from collections import Counter

import pytest

from tests.plan.planning import cells_of, plans, runs_of

METHODS = ("Deepfakes", "Face2Face", "FaceSwap", "NeuralTextures")


@pytest.fixture(scope="module")
def planned():
    return plans(profile="paper")


def of(planned, protocol):
    return [run for run in runs_of(planned).values() if run["protocol"] == protocol]


def described(run, *options):
    [rule] = run["train"]["rules"].values()
    return (*(run["options"][key] for key in options), rule["variant"], rule["method"], run["seed"])


def assert_all(runs, part, **expected):
    for run in runs:
        values = run[part] if part == "recipe" else next(iter(run[part]["rules"].values()))
        assert {key: values[key] for key in expected} == expected


def test_there_are_38_runs_and_the_low_quality_control(planned):
    counts = Counter(run["protocol"] for run in runs_of(planned).values())
    assert counts == {"famdnet": 5 + 4 + 3 + 1, "fmsi": 2 + 4 + 4 + 4, "yolov9_arc": 3 + 7, "spectranet": 2}
    papers = Counter(table["paper"] for table in planned["report"]["tables"].values() if table["paper"])
    assert papers == {"FAMDnet": 5, "FMSI": 5, "YOLOv9-ARC": 3, "SpectraNet": 2}
    assert sum(bool(figure["paper"]) for figure in planned["report"]["figures"].values()) == 9
    assert planned["report"]["changed"] == []


def test_famdnet(planned):
    runs = of(planned, "famdnet")
    full = (4, "both", True, True)
    varied = [
        (4, "rgb", True, True),
        (4, "frequency", True, True),
        (4, "both", False, True),
        (4, "both", True, False),
    ]
    varied += [(filters, *full[1:]) for filters in (2, 6, 8)]
    assert sorted(described(run, "n_filters", "streams", "fusion", "simam") for run in runs) == sorted(
        [
            *((*full, "hq", "", seed) for seed in range(5)),
            (*full, "lq", "", 0),
            *((*v, "hq", "", 0) for v in varied),
        ]
    )
    assert [run["seed"] for run in runs][-5:] == [0, 1, 2, 3, 4]
    assert {(run["view"], run["pretrained"], len(run["options"])) for run in runs} == {("320", True, 4)}
    assert_all(runs, "recipe", epochs=30, batch_size=8, learning_rate=1e-4, optimiser="adam", schedule="step")
    assert_all(runs, "recipe", rate_stages=30 / 5, rate_factor=0.1, jpeg_min_quality=65, jpeg_max_quality=80)
    assert_all(runs, "train", frames_per_video=270, balance="repeat", every=1)
    assert all(run["train"]["rules"]["ffpp"]["seed"] == run["seed"] for run in runs)
    assert planned["frames/ffpp"]["stride"] == 1
    assert [len(cell["repeats"]) for cell in cells_of(planned, "famdnet_t2")] == [5] * 4 + [1] * 4
    draws = [rule for name, rule in planned["resample/celebdf"]["samples"].items() if name.startswith("draw")]
    assert [(rule["seed"], rule["most"]) for rule in draws] == [(seed, (20_000, 20_000)) for seed in range(3)]


def test_fmsi(planned):
    runs = of(planned, "fmsi")
    varied = [(False, False, 0), (True, False, 0), (False, False, 0.3), (True, True, 0)]
    varied += [(True, True, ratio) for ratio in (0.15, 0.45, 0.6, 0.75)]
    assert sorted(described(run, "sfa", "hfc", "mask_ratio") for run in runs) == sorted(
        [
            *((True, True, 0.3, variant, "", 0) for variant in ("hq", "lq")),
            *((True, True, 0.3, "lq", method, 0) for method in METHODS),
            *((*options, "lq", "Face2Face", 0) for options in varied),
        ]
    )
    assert_all(
        runs, "recipe", epochs=60, batch_size=32, learning_rate=5e-4, optimiser="adamw", weight_decay=0.05
    )
    assert_all(runs, "recipe", balanced=True, schedule="cosine", warmup_share=1 / 60, pretrained_rate_share=1)
    assert_all(runs, "train", every=5, frames_per_video=None)
    shares = runs_of(planned)["fmsi-lq-seed0"]["recipe"]["snapshot_shares"]
    assert [round(60 * share) for share in shares] == [1, 10, 50, 60]


def test_yolov9_arc(planned):
    runs = of(planned, "yolov9_arc")
    assert {run["model"].removeprefix("yolo") for run in runs} == {
        *("v9", "v9_akconv", "v9_arc", "v3", "v5", "v5x", "v8", "v8n", "_efficientnet_b0", "_mobilenetv3")
    }
    assert all(
        not run["pretrained"] and not run["options"] and list(run["train"]["rules"]) == ["dfdc"]
        for run in runs
    )
    assert_all(runs, "recipe", epochs=120, batch_size=16, accumulate=4, optimiser="sgd", learning_rate=0.01)
    assert_all(runs, "recipe", momentum=0.937, weight_decay=5e-4, clip_norm=10, mosaic_share=(120 - 15) / 120)
    assert_all(runs, "train", most=[9000, 9000], balance="trim", single_face=True, frames_per_video=10)
    assert_all(runs, "val", most=[1000, 1000], balance="trim")
    assert planned["resample/dfdc"]["samples"]["yolov9_arc-test-hq"]["most"] == (1000, 1000)
    others = [cell["against"][0][0].partition("-")[0] for cell in cells_of(planned, "yolov9_arc_t3")[::5]]
    assert others == ["yolov3", "yolov5", "yolov5x", "yolov8", "yolov8n", "yolov9", "yolov9_akconv"]
    assert planned["report"]["blocks"] == 40


def test_spectranet(planned):
    runs = of(planned, "spectranet")
    assert [run["options"] for run in runs] == [{"fourier": False}, {"fourier": True}]
    assert_all(runs, "recipe", epochs=30, batch_size=256, images_per_epoch=25_600, balanced=True)
    assert_all(runs, "recipe", optimiser="adam", learning_rate=5e-4, schedule="plateau")
    pool = runs[0]["train"]["rules"]
    assert list(pool) == ["ffpp", "celebdf", "dfdc"]
    assert [sum(rule["most"][label] for rule in pool.values()) for label in (0, 1)] == [42_690, 219_470]
    assert all(rule["apart_from_test"] for rule in pool.values())
    assert (
        sum(sum(planned[f"resample/{name}"]["samples"]["spectranet-test-hq-pool"]["most"]) for name in pool)
        == 3072
    )


def test_validation_is_as_narrow_as_training(planned):
    for run in runs_of(planned).values():
        train, val = (
            {name: (rule["variant"], rule["method"]) for name, rule in run[split]["rules"].items()}
            for split in ("train", "val")
        )
        assert train == val
        assert {rule["split"] for split in ("train", "val") for rule in run[split]["rules"].values()} == {
            "train",
            "val",
        }


def test_quick_keeps_the_networks_and_shortens_the_runs():
    planned = plans(profile="quick")
    runs = runs_of(planned).values()
    assert {(run["protocol"], run["recipe"]["epochs"], run["seed"]) for run in runs} == {
        *(("famdnet", 5, 0), ("fmsi", 10, 0), ("yolov9_arc", 20, 0), ("spectranet", 10, 0))
    }
    assert not any("backbone" in run["options"] for run in runs)
    assert planned["frames/ffpp"]["stride"] == 10
    assert_all(of(planned, "famdnet"), "train", frames_per_video=32)
