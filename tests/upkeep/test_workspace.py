"""The upkeep commands and DVC's own, on copies of one tiny workspace."""

import json
import os
import re
import shutil
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from fakeline.pipeline.store.locks import in_use
from tests.e2e.workspace import TINY, Workspace, stages_run
from tests.support import fakeline

pytestmark = pytest.mark.slow
SETTINGS = {"tables": ["spectranet_t1"], "train_on": "own", "hardware.jobs": 1, "hardware.runs_per_device": 1}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("upkeep") / "my workspace", TINY | SETTINGS)
    workspace.first_status = workspace.run("fakeline", "status")
    workspace.run("dvc", "repro")
    workspace.commit()
    return workspace


@pytest.fixture
def workspace(original, tmp_path):
    return original.copy(tmp_path / "a copy")


def row(status, stage):
    """The cells of a stage's line."""
    return re.split(r"\s{2,}", re.search(rf"^{stage} .*", status, re.MULTILINE)[0])


def stored(workspace, kind):
    return {path.name for path in workspace.folder.glob(f"cache/store/{kind}") if path.suffix != ".lock"}


def outputs(workspace):
    paths = (path for path in workspace.folder.glob("cache/**/*") if "store" not in path.parts)
    return {path: path.stat().st_mtime_ns for path in paths}


def experiments(workspace):
    return workspace.run("git", "for-each-ref", "--format=%(refname)", "refs/exps/??/**").split()


def flip_a_bit(path, position):
    """In place and with the old times, as a failing disk does. Every hardlink has it then."""
    before = path.stat()
    data = bytearray(path.read_bytes())
    data[position] ^= 1
    path.chmod(0o644)
    path.write_bytes(data)
    path.chmod(before.st_mode)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_status_before_and_after_the_first_run(original):
    assert row(original.first_status, "train@spectranet")[1:3] == ["not run yet", "train up to 2 of 2 runs"]
    script = "import sys; from fakeline.cli import main\ntry: main()\nfinally: print('torch' in sys.modules)"
    before = outputs(original)
    status = original.run(sys.executable, "-c", script, "status")
    assert status.endswith("Everything is up to date.\nFalse\n")
    assert outputs(original) == before
    index = original.table("shard/own/index.parquet")
    assert row(status, "shard@own")[2].startswith(f"{len(index)} crops, {index['id'].nunique()}/")
    assert len(status.splitlines()) < 24


def test_status_foresees_a_change_tables_follow_it_and_prune_clears_up_after_it(workspace):
    first = stored(workspace, "runs/*"), stored(workspace, "scores/*")
    finished = workspace.sheet("spectranet_t1")
    workspace.set({"seed": 1})
    status = workspace.run("fakeline", "status")
    assert "train 2 of 2 runs" in row(status, "train@spectranet")
    assert "measured in this store's finished runs, on cpu" in status
    foreseen = set(re.findall(r"^(\S+) +(?:reruns|may rerun)", status, re.MULTILINE))
    assert "is not finished" in workspace.run("fakeline", "tables", fails=True)

    ran = stages_run(workspace.run("dvc", "repro", "train@spectranet"))
    second = stored(workspace, "runs/*") - first[0]
    # As when a run is stopped: one is sealed, one is begun, and no output names either.
    shutil.rmtree(workspace.folder / "cache/train/spectranet")
    workspace.run("git", "checkout", "dvc.lock")
    assert "Nothing to delete" in workspace.run("fakeline", "prune")
    workspace.run("dvc", "repro", "resample@own")
    seal = workspace.folder / "cache/store/runs" / min(second) / "seal.json"
    aside = seal.rename(workspace.folder / "seal")
    assert "Nothing to delete" in workspace.run("fakeline", "prune", "--delete")
    assert "train 1 of 2 runs" in row(workspace.run("fakeline", "status"), "train@spectranet")
    before = outputs(workspace)
    so_far = workspace.run("fakeline", "tables", "spectranet_t1")
    assert outputs(workspace) == before
    aside.rename(seal)

    ran |= stages_run(workspace.run("dvc", "repro"))
    assert foreseen == {stage for stage in ran if stage.endswith(("@own", "@spectranet", "report"))}
    assert "SYNTHETIC DATA" in so_far
    [waiting] = re.findall(r"^(\S+).* measured +not trained yet", so_far, re.MULTILINE)
    [(name, done)] = [
        (name, cells) for name, cells in workspace.sheet("spectranet_t1").iterrows() if waiting not in name
    ]
    cells = rf"{done['AUC']:.4f} +{done['Balanced accuracy']:.4f}"
    assert re.search(rf"{name} .* measured +{cells}", so_far.replace("(at chance)", ""))

    assert "spectranet" in workspace.run("dvc", "metrics", "diff")
    workspace.run("git", "tag", "first")
    workspace.commit()
    assert "Nothing to delete" in workspace.run("fakeline", "prune")
    workspace.run("git", "tag", "--delete", "first")
    listed = workspace.run("fakeline", "prune")
    assert (
        set(re.findall(r"runs/(\w+): spectranet\S*-seed0", listed)) == first[0] <= stored(workspace, "runs/*")
    )
    assert "dvc gc" in listed
    workspace.run("fakeline", "prune", "--delete")
    assert stored(workspace, "runs/*") == second
    assert not stored(workspace, "scores/*") & first[1]
    assert "0 of 2 runs to score" in workspace.run("python", "-m", "fakeline.stages.evaluate", "spectranet")
    assert not workspace.sheet("spectranet_t1").equals(finished)


def test_prune_frees_old_crops_and_videos_once_no_version_names_them(workspace):
    parts, demo = stored(workspace, "crops/*/*/shards/*.h5"), stored(workspace, "demo/*")
    workspace.set({"demo.seed": 1})
    workspace.run("dvc", "repro", "catalog")
    count = len(workspace.table("catalog/own/videos.parquet"))
    assert f"crop {count} of {count} videos" in row(workspace.run("fakeline", "status"), "align@own")
    workspace.run("dvc", "repro", "shard@own")
    assert "crops of" not in workspace.run("fakeline", "prune")
    workspace.commit()
    workspace.run("fakeline", "prune", "--delete")
    assert stored(workspace, "crops/*/*/shards/*.h5") == stored(workspace, "../shard/own/shards/*")
    assert not parts & stored(workspace, "crops/*/*/shards/*.h5")
    assert len(stored(workspace, "demo/*") - demo) == len(stored(workspace, "demo/*")) == 1


def test_two_experiments_at_once_with_prune_and_tables_beside_them(workspace):
    def experiment(name, *options):
        return workspace.run("dvc", "exp", "run", "--name", name, "-S", "seed=1", *options)

    experiment("one", "--queue")
    experiment("two", "--queue", "-S", "evaluate.blocks=9")
    assert "an experiment is queued" in workspace.run("fakeline", "prune", "--delete")
    answers = []
    with ThreadPoolExecutor() as threads:
        queue = threads.submit(workspace.run, "dvc", "exp", "run", "--run-all", "--jobs", "2")
        while not (in_use(workspace.folder / "cache/store") or queue.done()):
            time.sleep(0.1)
        assert "measured" in workspace.run("fakeline", "tables")
        while not queue.done():
            done = fakeline("prune", "--delete", cwd=workspace.folder)
            answers.append(done.stdout + done.stderr)
            time.sleep(3)
        queue.result()
    assert all("Nothing to delete" in answer or "nothing was changed" in answer for answer in answers), (
        answers
    )
    assert any("nothing was changed" in answer for answer in answers)
    experiment("three", "--temp", "-S", "evaluate.blocks=8")
    assert workspace.trained == 4  # all asked for the same two runs
    one, two, three = (
        workspace.run("git", "show", f"{ref}:results/metrics.json") for ref in experiments(workspace)
    )
    assert json.loads(one)["spectranet"] != workspace.metrics["spectranet"]
    assert len({json.loads(text)["spectranet"]["val_auc"] for text in (one, two, three)}) == 1
    assert workspace.run("fakeline", "prune").strip() == "Nothing to delete."
    assert "No problems" in workspace.run("fakeline", "verify")

    plots = json.loads(workspace.run("dvc", "plots", "diff", "--json", "HEAD", "one"))
    assert set(plots["data"]["SpectraNet loss"][0]["revisions"]) == {"HEAD", "one"}
    workspace.run("dvc", "exp", "remove", "one", "two", "three")
    workspace.run("fakeline", "prune", "--delete")
    assert workspace.trained == 2


def test_dag_status_and_a_fresh_clone_that_pulls_has_nothing_to_do(workspace, tmp_path):
    assert '"train@spectranet" -> "evaluate@spectranet"' in workspace.run("dvc", "dag", "--dot")
    assert set(json.loads(workspace.run("dvc", "status", "--json"))) == {"plan", "catalog"}
    clone = workspace.clone(tmp_path / "clone")
    assert "Everything is up to date" in clone.run("fakeline", "status")
    assert stages_run(clone.run("dvc", "repro")) == set()
    assert clone.text("results/tables/spectranet_t1.md") == workspace.text("results/tables/spectranet_t1.md")
    assert "Everything is up to date" in clone.run("fakeline", "status")
    assert "No problems" in clone.run("fakeline", "verify")


def test_a_damaged_run_shard_and_other_output_are_named_and_rebuilt(workspace):
    [part] = workspace.folder.glob("cache/shard/own/shards/*.h5")
    weights = workspace.folder / "cache/train/spectranet/spectranet-hq-seed0/weights.safetensors"
    table = workspace.folder / "cache/shard/own/dataset.json"
    whole = weights.read_bytes(), table.read_bytes()
    for file in (part, weights, table):
        flip_a_bit(file, file.stat().st_size // 2)
    assert part.name in workspace.run("fakeline", "verify", "cache/shard/own", fails=True)
    found = workspace.run("fakeline", "verify", fails=True)
    assert all(file.name in found for file in (part, weights, table))
    assert "fakeline verify --repair; dvc repro" in found

    workspace.run("fakeline", "verify", "--repair", fails=True)
    assert "1 of 2 runs to train" in workspace.run("dvc", "repro")
    assert (weights.read_bytes(), table.read_bytes()) == whole
    assert "No problems" in workspace.run("fakeline", "verify")
    assert "damaged work that was set aside" in workspace.run("fakeline", "prune", "--delete")
    assert not [*workspace.folder.glob("cache/store/**/*.damaged*")]


def test_dvc_does_not_put_back_the_damage_that_a_stage_has_mended_by_itself(workspace):
    weights = workspace.folder / "cache/train/spectranet/spectranet-hq-seed0/weights.safetensors"
    whole = weights.read_bytes()
    flip_a_bit(weights, len(whole) // 2)
    assert "1 of 2 runs to train" in workspace.run("dvc", "repro", "--force", "-s", "train@spectranet")
    assert weights.read_bytes() == whole
