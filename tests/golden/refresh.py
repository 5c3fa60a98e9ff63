"""`make keys`: take the present code as released, and raise the versions of steps whose results changed."""

import io
import os
import shutil
import subprocess
import sys
import tarfile
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from fakeline.pipeline.core.files import read_json, write_json
from fakeline.pipeline.store.steps import NETWORKS, RELEASED, STEPS, released
from tests.support import CHECKOUT, SHARED

GOLDENS = Path(__file__).with_name("goldens.json")


def record_in(checkout, module="tests.golden.record"):
    with TemporaryDirectory() as folder:
        environment = os.environ | {"PYTHONPATH": str(checkout), "OMP_NUM_THREADS": "1"}
        command = [sys.executable, "-m", module, folder]
        done = subprocess.run(command, cwd=checkout, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return read_json(Path(folder, "goldens.json"))


def record_released_code(present=()):
    """That of the last commit which refreshed the hashes, but for these folders, which stay as they are."""

    def git(*arguments):
        return subprocess.run(["git", *arguments], cwd=CHECKOUT, check=True, stdout=subprocess.PIPE).stdout

    commit = git("log", "-1", "--format=%H", "--", GOLDENS, RELEASED).decode().strip()
    with TemporaryDirectory() as folder, tarfile.open(fileobj=io.BytesIO(git("archive", commit))) as archive:
        archive.extractall(checkout := Path(folder, "checkout"), filter="data")
        for name in present:
            shutil.rmtree(checkout / name)
            shutil.copytree(CHECKOUT / name, checkout / name, symlinks=True)
        Path(folder, SHARED.name).symlink_to(SHARED)
        return record_in(checkout)


def changed_goldens(before, after):
    return {name for name, new in after["steps"].items() if new["exact"] != before["steps"][name]["exact"]}


def to_raise(edited, changed):
    """Of the `edited` steps, by the goldens that `changed`.

    A step whose code is untouched keeps its version: only its inputs can have changed, and keys hold those.
    """
    trained = changed.intersection(NETWORKS)
    scored = {name for name in NETWORKS if f"score {name}" in changed}
    steps = edited & {*changed, *["train"] * bool(trained), *["score"] * bool(scored)}
    # A network that learns as before and answers otherwise needs only new scores.
    return steps | {"score"} if (scored - trained) & edited else steps


def main():
    steps, hashes = released(), {name: step.hash for name, step in STEPS.items()}
    edited = {name for name in hashes if hashes[name] != steps[name]["hash"]}
    before, after = read_json(GOLDENS), record_in(CHECKOUT)
    if edited and changed_goldens(before, after) and before["machine"] != after["machine"]:
        print("The goldens are from another processor or other libraries. Running the released code here.")
        before = record_released_code()
    changed, networks = changed_goldens(before, after), edited.intersection(NETWORKS)
    raised = to_raise(edited, changed)
    if raised & networks and raised & {"train", "score"}:
        print("The networks and the steps that run them were both edited. Running the released networks.")
        with suppress(AssertionError):  # they no longer fit, so both are raised
            alone = changed_goldens(before, record_released_code(["fakeline", "pipeline", "stages", "tests"]))
            raised = to_raise(networks, changed) | to_raise(edited - networks, alone)
    for name in sorted(edited | raised):
        if name in raised:
            steps[name] = {"version": steps[name]["version"] + 1}
        steps[name]["hash"] = hashes[name]
        print(
            f"{name}: {'other results, so' if name in raised else 'still'} version {steps[name]['version']}"
        )
    write_json(RELEASED, steps)
    write_json(GOLDENS, after)


if __name__ == "__main__":
    main()
