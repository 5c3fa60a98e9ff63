"""Edits of code, outputs and videos, after which `dvc repro` must not hand back an earlier result."""

import re
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from fakeline.pipeline.core.files import file_digest
from fakeline.pipeline.store.locks import file_lock, in_use
from tests.e2e.workspace import Workspace, stages_run, use_copy_of_library, work_done
from tests.shards.processes import wait_for
from tests.store.edited import replace_in
from tests.support import CHECKOUT, SHARED

pytestmark = pytest.mark.slow
RUN = "spectranet/spectranet-hq-seed0"
MUTATIONS = {
    "scores": ("pipeline/engine/runs/scoring.py", "score=predictor.prob", "score=1 - predictor.prob"),
    "rows": (
        "pipeline/engine/runs/training.py",
        "images_of(self.cache, run.train,",
        "images_of(self.cache, run.val,",
    ),
    "builder": (
        "stages/train.py",
        "networks.builder(planned)",
        "networks.builder(planned.model_copy(update={'options': planned.options | {'dropout': 0.5}}))",
    ),
    "crops": ("stages/align.py", "    with pool_of", "    videos['crf'] = 45\n    with pool_of"),
    "pixels": (
        "pipeline/preprocess/variants.py",
        "source, own, crf, expected",
        "source, replace(own, margin=2), crf, expected",
    ),
    "loader": (
        "pipeline/engine/runs/images.py",
        "view, rows_of(cache, sample))",
        "'320', rows_of(cache, sample))",
    ),
}


@pytest.fixture
def library(study, tmp_path, monkeypatch):
    """Made after the study, which the unedited code has to finish."""
    return use_copy_of_library(tmp_path / "library", monkeypatch)


def scores(workspace):
    return workspace.table(f"evaluate/{RUN}/own-hq.parquet")["score"].tolist()


def stored(workspace):
    patterns = "runs/*/*", "scores/*/*", "crops/**/*.h5"
    return {
        file: file_digest(file) for each in patterns for file in workspace.folder.glob(f"cache/store/{each}")
    }


@pytest.mark.parametrize("name", MUTATIONS)
def test_an_edit_of_a_caller_takes_effect_and_so_does_its_revert(study, library, name):
    file, old, new = MUTATIONS[name]
    before, held = scores(study), stored(study)
    text = replace_in(library / file, old, new)
    study.run("dvc", "repro", "evaluate@spectranet")
    assert scores(study) != before
    (library / file).write_text(text)
    assert work_done(study.run("dvc", "repro", "--no-run-cache", "evaluate@spectranet")) == (0, 0)
    assert scores(study) == before
    assert stored(study).items() > held.items()


def test_a_comment_costs_nothing_and_a_reworded_message_nothing_after_make_keys(study, library):
    (library.parent / SHARED.name).symlink_to(SHARED)
    shutil.copytree(CHECKOUT / "tests", library / "tests")
    checkout = Workspace(library)  # `make keys` may run the released code, which it takes from git
    checkout.run("git", "init")
    checkout.name_author()
    checkout.commit()

    replace_in(library / "pipeline/core/errors.py", "import errno", "import errno  # of the system")
    assert stages_run(study.run("dvc", "repro")) == set()
    replace_in(library / "pipeline/core/errors.py", "Free some space", "Make some room")
    replace_in(library / "models/common/backbones.py", "Cannot download", "Could not fetch")
    assert "the code of train was edited" in study.run("fakeline", "status")

    replace_in(library / "models/fmsi/attention.py", "1 / 8", "1 / 4")
    said = checkout.run("python", "-m", "tests.golden.refresh").splitlines()
    assert [line.partition(":")[0] for line in said if "other results" in line] == ["fmsi"]
    output = study.run("dvc", "repro")
    assert work_done(output) == (0, 0)
    assert "0 of 2 runs to score" in output


def test_an_edit_between_the_plan_and_its_stage_stops_that_stage(study, library):
    file, old, new = MUTATIONS["scores"]
    replace_in(library / file, old, new)
    assert "edited after `plan` ran" in study.run(
        "python", "-m", "fakeline.stages.evaluate", "spectranet", fails=True
    )


@pytest.mark.parametrize(
    ("stage", "file", "old", "new"),
    [
        (
            ("train", "spectranet"),
            "pipeline/engine/training/tasks.py",
            "import numpy",
            "EDITED = 1\nimport numpy",
        ),
        (("train", "spectranet"), "models/common/classifier.py", "Dropout(dropout)", "Dropout(0.9)"),
        (
            ("evaluate", "spectranet"),
            "pipeline/engine/inference/predictor.py",
            "import numpy",
            "EDITED = 1\nimport numpy",
        ),
        (("align", "own"), "pipeline/faces/tracking.py", "import numpy", "EDITED = 1\nimport numpy"),
    ],
)
def test_code_that_is_edited_while_a_stage_runs_and_loaded_later_stores_nothing(
    study, library, stage, file, old, new
):
    store = study.folder / "cache/store"
    [*work] = store.glob(
        {"train": "runs/*/", "evaluate": "scores/*/", "align": "crops/own/*/shards/*.h5"}[stage[0]]
    )
    for each in work:
        shutil.rmtree(each) if each.is_dir() else each.unlink()
    held = stored(study)
    locks = [
        file_lock(lock) for lock in (*store.glob("[rs]*/*.lock"), *store.glob("crops/own/*/shards/.lock"))
    ]
    with ThreadPoolExecutor() as threads:
        for lock in locks:  # the stage starts, checks its code, and then has to wait
            lock.acquire()
        running = threads.submit(
            study.run, "python", "-m", f"fakeline.stages.{stage[0]}", stage[1], fails=True
        )
        wait_for(lambda: in_use(store))
        replace_in(library / file, old, new)
        for lock in locks:
            lock.release()
        assert f"{file} was edited while this ran" in running.result()
    assert {
        file: sha for file, sha in stored(study).items() if file in held or stage[0] != "evaluate"
    } == held
    assert not any((each / "seal.json").exists() for each in work)
    assert not [*store.glob("crops/own/*/shards/.spools/*")]


def test_an_output_edited_in_place_is_neither_kept_nor_pushed(study, tmp_path):
    files = "results/tables/spectranet_t1.tex", "results/report.html", "cache/shard/own/dataset.json"
    before = [study.text(file) for file in files]
    for file in files:
        (study.folder / file).chmod(0o644)
        with (study.folder / file).open("a") as edited:
            edited.write("\n\n")
    assert (study.folder / files[0]).stat().st_nlink == 1
    assert work_done(study.run("dvc", "repro")) == (0, 0)
    for workspace in (study, study.clone(tmp_path / "clone")):
        assert [workspace.text(file) for file in files] == before


def test_videos_behind_an_unmounted_disk_stop_the_run_and_cost_no_finished_work(study):
    study.run("dvc", "repro", "catalog")
    held, videos = stored(study), sorted(study.folder.glob("data/own/fake/**/*.mp4"))[::2]
    for video in videos:
        video.unlink()
        video.symlink_to("/no/such/disk")
    assert f"({len(videos)})" in study.run("dvc", "repro", fails=True)
    assert "accept-missing own" in study.run("fakeline", "status", fails=True)
    study.run("fakeline", "prune", "--delete")
    assert stored(study) == held
    study.run("fakeline", "accept-missing", "own")
    assert work_done(study.run("dvc", "repro"))[1] == 2


def test_inspect_marks_what_a_changed_video_outdates_and_draws_nothing_on_it(study):
    first, second, *_ = sorted(study.folder.glob("data/own/real/*.mp4"))
    command = "fakeline", "inspect", "align", "--video", first.relative_to(study.folder)
    assert "OUT OF DATE" not in study.run(*command)
    [page] = study.folder.glob("cache/inspect/*.html")

    def pictures():
        return re.findall(r'src="(data:[^"]+)', page.read_text())

    with_frames = pictures()
    first.write_bytes(second.read_bytes() + b"\0")
    assert "OUT OF DATE" in study.run(*command)
    assert "the file has changed since" in page.read_text()
    shown = pictures()
    first.unlink()
    study.run(*command)
    assert shown == pictures() != with_frames  # as without any footage


def test_an_experiment_that_lacks_a_new_file_says_to_add_it(study):
    def experiment():
        process = study.start("dvc", "exp", "run", "--temp", "-S", "compare=[mine]")
        return process.communicate()[0]

    (study.folder / "plugins/mine.py").write_text("from ._shared import METHOD\n")
    shutil.copyfile(CHECKOUT / "docs/examples/residual.py", study.folder / "plugins/_shared.py")
    assert "git add plugins/_shared.py plugins/mine.py\n" in experiment()
    study.run("git", "add", "plugins/mine.py")
    assert "git add plugins/_shared.py\n" in experiment()
