"""Every command and example in the README and the guides runs, or says why not."""

import re
import shutil

import pytest

from tests.e2e.blocks import PAGES, blocks_of
from tests.support import CHECKOUT


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_marks_and_links_lead_somewhere(page):
    for block in blocks_of(page):
        assert block.language, f"a block without a language could hide a command: {block.text}"
        if block.mark.startswith("run by "):
            assert (CHECKOUT / block.mark.removeprefix("run by ")).is_file()
        elif block.mark:
            assert block.mark.startswith("not run: needs ")
    for file, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if heading else []
        assert not heading or heading in [
            re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles
        ]


@pytest.mark.slow
def test_the_unmarked_blocks_run_in_the_finished_demo(finished_demo, tmp_path, retinaface):
    workspace = finished_demo.copy(tmp_path / "my study")
    clip = min(workspace.folder.glob("cache/store/demo/*/ffpp/original_sequences/youtube/c23/videos/*.mp4"))
    for folder in ("videos", "my-videos"):
        (workspace.folder / folder).mkdir()
        shutil.copyfile(clip, workspace.folder / folder / "clip.mp4")
    ran, examples = set(), []
    for page in PAGES:
        blocks = [block for block in blocks_of(page) if not block.mark and not block.file]
        for line in (line for block in blocks if block.language == "sh" for line in block.text.splitlines()):
            # In place of the download of RetinaFace's weights.
            given = f" --weights '{retinaface.weights}'" * line.startswith(
                ("fakeline extract", "fakeline forge")
            )
            if (command := line.partition("  #")[0].strip() + given) not in ran:
                workspace.run("bash", "-c", command)
                ran.add(command)
        examples.append("\n".join(block.text for block in blocks if block.language == "python"))
    for example in filter(None, examples):
        workspace.run("python", "-c", example)
    assert len(ran) > 15
    assert (workspace.folder / "scores.csv").read_text().count("clip.mp4") == 4
