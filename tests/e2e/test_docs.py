"""Every command and example in the README and the guides runs, or says why not."""

import re
import shutil

import pytest

from fakeline.pipeline.plan.params import load_settings
from tests.e2e.blocks import PAGES, blocks_of
from tests.support import CHECKOUT


def assert_leads_somewhere(file, anchor):
    assert file.exists(), file
    if anchor:
        titles = re.findall(r"^#+ (.*)", file.read_text(), re.MULTILINE)
        assert anchor in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles], file


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_marks_and_links_lead_somewhere(page):
    for block in blocks_of(page):
        assert block.language, f"a block without a language could hide a command: {block.text}"
        if block.mark.startswith("run by "):
            assert (CHECKOUT / block.mark.removeprefix("run by ")).is_file()
        elif block.mark:
            assert block.mark.startswith("not run: needs ")
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        assert_leads_somewhere(page.parent / file if file else page, anchor)


def test_the_pages_that_the_source_names_exist():
    folders = ("fakeline", "stages", "pipeline", "models", "benchmarks")
    files = [file for folder in folders for file in (CHECKOUT / folder).rglob("*.py")]
    text = "\n".join(file.read_text() for file in (*files, CHECKOUT / "params.yaml", CHECKOUT / "dvc.yaml"))
    named = set(re.findall(r"\b(docs/[\w/-]+\.md)#?([\w-]*)", text))
    assert named
    for file, anchor in named:
        assert_leads_somewhere(CHECKOUT / file, anchor)


def test_the_source_files_that_the_pages_name_exist():
    pattern = r"`((?:fakeline|stages|pipeline|models|tests|benchmarks)/[\w./]*)`"
    named = {path for page in PAGES for path in re.findall(pattern, page.read_text())}
    assert named
    assert [path for path in sorted(named) if not (CHECKOUT / path).exists()] == []


def test_the_examples_of_settings_are_valid(tmp_path):
    examples = [block.text for page in PAGES for block in blocks_of(page) if block.language == "yaml"]
    assert examples
    for example in examples:
        (tmp_path / "params.yaml").write_text(example)
        load_settings(tmp_path / "params.yaml")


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
