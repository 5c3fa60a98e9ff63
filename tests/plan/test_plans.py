import pytest

from fakeline.pipeline.core.errors import InputError
from fakeline.pipeline.engine.runs.specs import RunSpec
from fakeline.pipeline.plan.networks import Networks
from fakeline.pipeline.plan.settings import Settings
from fakeline.pipeline.plan.workspace import Workspace
from tests.datasets.trees import put
from tests.plan.planning import ALL, VARIANTS, cells_of, plans, runs_of


def training(*detectors):
    return {f"{stage}/{name}" for stage in ("train", "evaluate") for name in detectors} | {"report"}


@pytest.fixture(scope="module")
def default():
    return plans()


@pytest.mark.parametrize(
    ("change", "affected"),
    [
        ({"model": {"n_filters": 6}}, training("famdnet")),
        ({"fmsi": {"mask_ratio": 0.2}}, training("fmsi")),
        ({"train": {"spectranet": {"weight_decay": 0}}}, training("spectranet")),
        ({"train": {"epochs": 2}}, training("famdnet", "fmsi", "yolov9_arc", "spectranet")),
        (
            {"train": {"fmsi": {"every": 20}}},
            training("fmsi") | {f"resample/{n}" for n in ALL if n != "dfdc"},
        ),
        ({"seeds": 2}, training("famdnet") | {"resample/ffpp"}),
        ({"frames": {"dfdc": {"stride": 7}}}, {"frames/dfdc", "align/dfdc", "shard/dfdc", "report"}),
        (
            {"variants": VARIANTS | {"lq": {"kind": "x264", "amount": 35}}},
            {"degrade/ffpp", "shard/ffpp", "report"},
        ),
        ({"evaluate": {"blocks": 10}}, {"report"}),
        ({"datasets": dict.fromkeys(ALL, "moved"), "hardware": {"jobs": 1, "device": "cpu"}}, set()),
    ],
)
def test_a_setting_changes_only_the_plans_that_it_affects(default, change, affected):
    after = plans(**change)
    assert {name for name in default if default[name] != after[name]} == affected


def test_another_number_of_filters_leaves_table_5_its_four_runs(default):
    changed = plans(model={"n_filters": 6})
    assert changed["report"]["tables"]["famdnet_t5"] == default["report"]["tables"]["famdnet_t5"]
    for cell in cells_of(changed, "famdnet_t5"):
        [[[name, _, _]]] = cell["repeats"]
        assert runs_of(changed)[name] == runs_of(default)[name]
    table = changed["report"]["tables"]["famdnet_t2"]
    assert (table["rows"][0]["label"], table["changed"]) == ("FAMDnet (n_filters=6)", ["model.n_filters"])
    assert changed["report"]["tables"]["fmsi_t1"]["changed"] == []


def test_only_what_the_chosen_tables_need_is_made(default):
    planned = plans(tables=["famdnet_t3"])
    assert planned["catalog"]["datasets"] == ["ffpp", "celebdf", "wilddeepfake"]
    assert planned["frames/celebdf"]["splits"] == ["test"]
    assert not any(planned[name] for name in ("align/dfdc", "degrade/ffpp", "train/fmsi", "train/extra"))
    assert plans(tables=["famdnet_t5"])["degrade/ffpp"]["variants"]["lq"]["splits"] == ["test"]
    assert planned["align/ffpp"] == default["align/ffpp"]
    assert runs_of(planned) == {"famdnet-hq-seed0": runs_of(default)["famdnet-hq-seed0"]}
    stored = plans(tables=["famdnet_t3"], degrade={"store": ["hq"]})
    assert all(stored[f"frames/{name}"]["splits"] == ["train", "val", "test"] for name in ALL)


def test_with_ffpp_alone_every_cell_is_planned_or_names_its_dataset():
    planned = plans(datasets={"ffpp": "a"})
    needs = {
        table: {name for cell in cells_of(planned, table) for name in cell["needs"]}
        for table in planned["report"]["tables"]
    }
    for table, names in needs.items():
        on_dfdc = table.startswith("yolo") or table in ("head_to_head", "robustness")
        assert names == (
            {"dfdc"} if on_dfdc else {"celebdf", "wilddeepfake"} if table.endswith("t3") else set()
        )
    assert all(
        bool(cell["repeats"]) != bool(cell["needs"]) for table in needs for cell in cells_of(planned, table)
    )
    assert planned["catalog"]["datasets"] == ["ffpp"]


def test_own_data_trains_every_detector_by_its_own_methods_and_quotes_nothing(tmp_path):
    for folder in ("real", "fake/my swap", "fake/lips"):
        (tmp_path / "own" / folder).mkdir(parents=True)
        (tmp_path / "own" / folder / "a.mp4").touch()
    planned = plans(tmp_path, datasets={"own": "own"})
    runs, tables = runs_of(planned).values(), planned["report"]["tables"]
    assert {run["protocol"] for run in runs} == {"famdnet", "fmsi", "yolov9_arc", "spectranet"}
    assert {name for run in runs for name in run["train"]["rules"]} == {"own"}
    assert tables["fmsi_t2"]["columns"] == ["lips AUC (%)", "my swap AUC (%)"]
    assert not any(cell["printed"] for table in tables for cell in cells_of(planned, table))
    assert len(tables["paired_tests"]["rows"]) == 6


def test_compare_adds_a_row_to_each_classifier_table_under_its_protocol(default, tmp_path):
    planned = plans(tmp_path, compare=["test_resnet"])
    tables = planned["report"]["tables"]
    added = {
        name: len(tables[name]["rows"]) - len(table["rows"])
        for name, table in default["report"]["tables"].items()
    }
    assert added == (
        dict.fromkeys(tables, 1)
        | dict.fromkeys(("yolov9_arc_t1", "yolov9_arc_t2", "yolov9_arc_t3", "robustness"), 0)
        | {"fmsi_t2": 4, "paired_tests": 2}
    )
    assert all(
        planned[f"train/{name}"] == default[f"train/{name}"] for name in ("famdnet", "fmsi", "spectranet")
    )
    runs = runs_of(planned)
    for ours, theirs in (("famdnet-hq", 320), ("fmsi-lq-Face2Face", 224), ("spectranet-hq", 224)):
        paper, compared = runs[f"{ours}-seed0"], runs[f"test_resnet-as-{ours}-seed0"]
        assert all(compared[key] == paper[key] for key in ("train", "val", "view"))
        # The higher rate of `quick` is for FAMDnet's EfficientNet alone.
        assert compared["recipe"] == paper["recipe"] | ({"learning_rate": 1e-4} if theirs == 320 else {})
        assert (compared["stage"], compared["options"]) == ("extra", {"input_size": theirs})


def test_paired_tests_compare_only_runs_with_the_same_training_data(default):
    assert [row["label"] for row in default["report"]["tables"]["paired_tests"]["rows"]] == [
        "FAMDnet against FMSI"
    ]
    table = default["report"]["tables"]["head_to_head"]
    domains = {
        row["label"]: [cell["domain"] == "in-domain" for cell in row["cells"][::2]] for row in table["rows"]
    }
    assert domains["YOLOv9-ARC"] == [False, False, True, False]
    assert domains["SpectraNet"] == [True, True, True, False]


def test_only_random_weights_are_whitened():
    for pretrained in (True, False):
        run = runs_of(plans(profile="demo", model={"pretrained": pretrained}))["famdnet-hq-seed0"]
        assert run["recipe"]["whiten"] != pretrained


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"tables": ["fmsi_t22"]}, "tables names fmsi_t22. Did you mean fmsi_t2"),
        ({"compare": ["legacy_xceptoin"]}, "under compare.*Did you mean legacy_xception"),
        ({"compare": ["gone.csv"]}, "gone.csv, which is not a file"),
        ({"model": {"backbone": "efficientnet_b44"}}, "under model.*Closest: efficientnet_b4"),
        ({"fmsi": {"sfa_blocks": [7]}}, "under fmsi: sfa_blocks must name blocks from 1 to 2"),
        ({"baselines": {"yolo5": {"depth": 1.0}}}, "Did you mean yolov5"),
        ({"baselines": {"yolov5": {"dept": 1.0}}}, "under baselines.yolov5.*dept"),
        ({"train": {"batch_size": 7}}, "recipe of fmsi: balanced batches need an even batch_size"),
        ({"train": {"fmsi": {"scale": 0.5}}}, "scale is for box detectors"),
        ({"train": {"famdent": {"epochs": 1}}}, "train.famdent is not a setting. Did you mean famdnet"),
        ({"frames": {"celeb_df": {"stride": 1}}}, "Did you mean celebdf"),
        ({"splits": {"tset": "0.2"}}, "Did you mean test"),
        ({"train_on": "celeb_df"}, "not under datasets. Did you mean celebdf"),
        ({"datasets": {"ffpp": "a", "dfdc": None}, "train_on": "dfdc"}, "datasets.dfdc is empty"),
        ({"variants": {"lq": {"kind": "jpeg", "amount": 400}}}, "variants.lq.*from 1 to 100"),
        ({"variants": {"lq": {"kind": "jpg", "amount": 40}}}, "There is no kind jpg"),
    ],
)
def test_a_mistake_stops_the_plan(tmp_path, settings, message):
    with pytest.raises(InputError, match=message):
        plans(tmp_path, profile="demo", **settings)


def test_score_files_of_one_name_stay_apart(tmp_path):
    for folder in "ab":
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "scores.csv").write_text(folder)
    rows = plans(tmp_path, compare=["a/scores.csv", "b/scores.csv"])["report"]["tables"]["famdnet_t5"][
        "rows"
    ][-2:]
    assert [row["label"] for row in rows] == ["a/scores.csv", "b/scores.csv"]
    assert rows[0]["cells"][0]["repeats"] != rows[1]["cells"][0]["repeats"]


def test_one_papers_detector_can_be_compared_under_anothers_protocol(tmp_path):
    planned = plans(tmp_path, compare=["fmsi"], tables=["famdnet_t3", "fmsi_t3"])
    assert set(runs_of(planned)) == {"famdnet-hq-seed0", "fmsi-lq-seed0", "fmsi-as-famdnet-hq-seed0"}


def test_every_detector_that_is_trained_plain_has_its_validation_metrics():
    assert len(plans(tables=["head_to_head"])["report"]["headline"]) == 4
    assert plans(tables=["fmsi_f3"])["report"]["headline"] == {"fmsi": "fmsi-lq-seed0"}


def test_a_table_names_just_the_settings_that_part_it_from_the_paper():
    settings = {"train": {"epochs": 30}, "evaluate": {"blocks": 9, "bootstrap": 200}, "splits": {"seed": 4}}
    tables = plans(profile="paper", **settings)["report"]["tables"]
    assert tables["famdnet_t2"]["changed"] == []
    assert tables["yolov9_arc_t3"]["changed"] == ["evaluate.blocks", "splits", "train.epochs"]


def test_pretrained_weights_behind_a_linked_folder_are_in_the_key(tmp_path, monkeypatch):
    def planned():
        return runs_of(plans(tmp_path, tables=["famdnet_t3"], model={"pretrained": "weights"}))[
            "famdnet-hq-seed0"
        ]

    put(tmp_path, "weights/other/model.safetensors", "elsewhere/model.safetensors")
    (tmp_path / "weights/efficientnet_b4").symlink_to(tmp_path / "elsewhere")
    before = planned()
    (tmp_path / "elsewhere/model.safetensors").write_text("tuned")
    assert planned()["pretrained"] != before["pretrained"]

    workspace = Workspace(Settings(datasets=ALL, model={"pretrained": "weights"}), tmp_path)
    monkeypatch.setattr("fakeline.pipeline.plan.networks.create_network", lambda *_, **__: None)
    with pytest.raises(InputError, match="changed after `plan` hashed them"):
        Networks(workspace).builder(RunSpec.model_validate(before))()


def test_only_datasets_of_face_crops_have_cropped_in_their_recipe():
    given = ALL | {"dfdc": {"path": "a", "cropped": True}}
    planned = plans(datasets=given)
    cropped = {name: planned[f"align/{name}"]["crops"].get("cropped", "absent") for name in ALL}
    assert cropped == {"ffpp": "absent", "celebdf": "absent", "dfdc": True, "wilddeepfake": True}
    assert "datasets.dfdc.cropped" in planned["report"]["changed"]
    realigned = plans(datasets=ALL | {"wilddeepfake": {"path": "a", "cropped": False}})
    assert "cropped" not in realigned["align/wilddeepfake"]["crops"]
