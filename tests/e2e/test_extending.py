"""The guide to adding a detector, a degradation, a dataset and a table, followed to the letter."""

import re
import shutil
import textwrap

import pytest

from tests.e2e.blocks import blocks_of, marked_for
from tests.support import CHECKOUT

pytestmark = pytest.mark.slow


def apply(diff, path):
    """Wherever a line starts with the diff's first, at that line's indentation."""
    first, *added = diff.splitlines()
    new = "\n".join(line[1:] for line in added)

    def change(found):
        indented = textwrap.indent(new, found[1])
        return indented if first.startswith("-") else f"{found[0]}\n{indented}"

    text, count = re.subn(
        rf"^( *){re.escape(first[1:])}(?! \{{).*", change, path.read_text(), flags=re.MULTILINE
    )
    assert count, first
    path.write_text(text)


def test_the_additions_stand_beside_the_papers(finished_demo, tmp_path):
    workspace = finished_demo.copy(tmp_path / "extended")
    [demo] = workspace.folder.glob("cache/store/demo/*/")
    (studio := tmp_path / "studio").mkdir()
    for number in range(2):
        shutil.copyfile(demo / f"celebdf/Celeb-real/id{number}_0000.mp4", studio / f"{number}.mp4")
        [fake] = demo.glob(f"celebdf/Celeb-synthesis/id{number}_*")
        shutil.copyfile(fake, studio / f"{number}-forged.mp4")
    for block in blocks_of(CHECKOUT / "docs/extending.md"):
        if block.language == "diff":
            apply(block.text, workspace.folder / block.file)
        elif block.file:
            (workspace.folder / block.file).write_text(block.text)
    # Real and synthetic data never mix, so the demo's videos are set as datasets.
    workspace.set(
        {"profile": "demo", "datasets.studio": studio, "datasets.ffpp": demo / "ffpp", "train.epochs": 1}
    )
    workspace.commit()
    [command] = marked_for(__file__)
    workspace.run("bash", "-c", command)

    assert workspace.sheet("spectranet_t1").index[-1] == "residual"
    assert (
        workspace.sheet("spectranet_lq").loc["residual", ["HQ AUC (%)", "LQ AUC (%)"]].between(0, 100).all()
    )
    assert workspace.sheet("head_to_head")["Studio video AUC (%), videos scored"]["residual"] == 4
    assert 0 <= workspace.sheet("robustness")["residual"]["posterise_5"] <= 100
    clean, changed = (
        workspace.table(f"evaluate/extra/residual-as-famdnet-hq-seed0/ffpp-{name}-few.parquet")["score"]
        for name in ("hq", "posterise_5")
    )
    assert (clean != changed).all()
    assert "residual" in workspace.run(
        "fakeline", "predict", studio / "0.mp4", "--run", "residual-as-famdnet-hq-seed0"
    )
