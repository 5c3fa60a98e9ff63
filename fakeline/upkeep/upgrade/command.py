"""Upgrading a workspace: work out every change, write the new files, and then delete the old code.

Replacing dvc.yaml is the point of no return. Until then the old code is whole, and another run starts again.
From then on, another run finishes what the journal describes.
"""

import filecmp
import os
import shlex
import shutil
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

from fakeline import __version__
from fakeline.pipeline.core.errors import InputError
from fakeline.pipeline.core.files import atomic, read_json, sweep, write_json
from fakeline.pipeline.core.home import has_own_code
from fakeline.pipeline.core.notes import first_few
from fakeline.pipeline.core.plugins import FOLDER
from fakeline.pipeline.store.locks import exclusive_lock
from fakeline.pipeline.store.place import store_of

from . import checks, configuration
from .old_code import FOLDERS, committed_files, delete_committed, release_commit
from .patch import as_patch, find_edits
from .plugin_files import plugin_files
from .registries import find_additions

JOURNAL = ".dvc/tmp/fakeline-upgrade.json"
PATCH = "edits-before-upgrade.patch"


@dataclass
class Journal:
    """What an upgrade has decided, for its last steps and its report."""

    release_commit: str
    plugins: list[tuple[str, str]]  # kind and name
    moved: dict[str, str]  # the new path of each old file
    written: list[str]
    patched: list[str]
    too_large: list[str]  # for the patch. These stay where they are
    broken_stages: list[str]


def upgrade(home: Path) -> list[str]:
    """Upgrade the workspace that is the current folder. Returns the lines of the report."""
    if (home / "fakeline" / "__init__.py").is_file():
        return ["This is a clone of Fakeline, so nothing was changed. Upgrade it with `git pull`."]
    if not has_own_code(home) and not (home / JOURNAL).exists():
        return [f"This workspace already has the form of Fakeline {__version__}, so nothing was changed."]
    with exclusive_lock(store_of(home)):
        if has_own_code(home):
            journal, files = _plan(home)
            write_json(home / JOURNAL, asdict(journal))
            for name, content in files.items():
                _write(home / name, content)
        journal = Journal(**read_json(home / JOURNAL))
        remaining = delete_committed(home, spared=journal.too_large)
    report = list(_report(journal, remaining))
    (home / JOURNAL).unlink()
    return report


def _plan(home: Path) -> tuple[Journal, dict[str, bytes | Path]]:
    """Return the files to write, with dvc.yaml last. Raises InputError if the upgrade cannot be made."""
    commit = release_commit(home)
    released = committed_files(home, commit, *FOLDERS, "dvc.yaml")
    released_stages = released.pop("dvc.yaml", b"").decode()
    additions = find_additions(home)
    datasets = [addition.name for addition in additions if addition.kind == "DATASET"]
    files, moved = plugin_files(home, additions, released)
    changes, too_large = find_edits(home, released, moved, additions)

    old_stages = configuration.read(home, "dvc.yaml")
    stages = configuration.new_stages(old_stages)
    before, after = (configuration.without_datasets(text, datasets) for text in (released_stages, old_stages))
    if configuration.loses_edits(before, after, stages):
        changes["dvc.yaml"] = before.encode(), after.encode()
    if changes:
        files[PATCH] = as_patch(changes)
    _refuse_to_overwrite(home, files)

    texts = {
        name: configuration.new_ignore_list(name, configuration.read(home, name))
        for name in configuration.IGNORE_LISTS
    }
    texts[".dvc/config"] = configuration.new_dvc_config(configuration.read(home, ".dvc/config"))
    texts["params.yaml"] = configuration.new_params(configuration.read(home, "params.yaml"), datasets)
    if not (home / FOLDER / "README.md").exists():
        texts[f"{FOLDER}/README.md"] = configuration.template(f"{FOLDER}/README.md")
    texts["dvc.yaml"] = stages
    texts = {name: text for name, text in texts.items() if text != configuration.read(home, name)}
    journal = Journal(
        release_commit=commit,
        plugins=[(addition.kind, addition.name.lower()) for addition in additions],
        moved=moved,
        written=[*files, *texts],
        patched=list(changes),
        too_large=too_large,
        broken_stages=configuration.stages_that_use_old_code(stages),
    )
    return journal, files | {name: text.encode() for name, text in texts.items()}


def _refuse_to_overwrite(home: Path, files: dict[str, bytes | Path]) -> None:
    """A file that already has the right content comes from an interrupted run."""
    for name, content in files.items():
        path = home / name
        in_the_way = [parent for parent in path.parents if parent.is_file()]
        if os.path.lexists(path) and not _has_content(path, content):
            in_the_way.append(path)
        if name.startswith(f"{FOLDER}/"):  # a file and a folder of one name would be the same plug-in
            top = home.joinpath(*Path(name).parts[:2])
            other = top.with_suffix("" if top == path else ".py")
            in_the_way += [other] if other.exists() else []
        for obstacle in in_the_way:
            raise InputError(
                f"{obstacle.relative_to(home)} is in the way of the upgrade's {name}, "
                "so nothing was changed. Move it elsewhere first."
            )


def _has_content(path: Path, content: bytes | Path) -> bool:
    if isinstance(content, bytes):
        return path.is_file() and path.read_bytes() == content
    if content.is_symlink():
        return path.is_symlink() and path.readlink() == _link_target(content)
    return path.is_file() and filecmp.cmp(path, content, shallow=False)


def _link_target(link: Path) -> Path:
    """A link to a neighbour moves with it. Any other must still lead to the same place."""
    return link.resolve() if ".." in link.readlink().parts else link.readlink()


def _write(path: Path, content: bytes | Path) -> None:
    sweep(path.parent)
    with atomic(path) as temporary:
        if isinstance(content, bytes):
            temporary.write_bytes(content)
        elif content.is_symlink():
            temporary.symlink_to(_link_target(content))
        else:
            shutil.copy2(content, temporary)


def _report(journal: Journal, remaining: list[str]) -> Iterator[str]:
    yield f"This workspace now runs Fakeline {__version__}. The store and your settings are kept."
    settings = [name for name in journal.written if name != PATCH and not name.startswith(f"{FOLDER}/")]
    yield f"Updated {', '.join(sorted(settings))}."
    yield f"Deleted the files of {', '.join(f'{name}/' for name in FOLDERS)} that git holds."
    if remaining:
        yield "Kept these, which are uncommitted or large. Fakeline no longer uses them:"
        yield f"  {first_few(remaining, 20)}"

    if journal.plugins:
        yield ""
        yield f"Now plug-ins: {', '.join(f'{name} ({kind.lower()})' for kind, name in journal.plugins)}"
        yield from (f"  {old} -> {new}" for old, new in journal.moved.items())
    kinds = {kind for kind, _ in journal.plugins}
    if "METHOD" in kinds:
        yield "The runs of your own detectors will be trained again."
    if "DEGRADATION" in kinds:
        yield "The images and scores of your own degradations will be made again."

    yield ""
    if journal.patched:
        yield f"Your other edits since commit {journal.release_commit} are saved in {PATCH}."
        yield "They no longer take effect, and work that depended on them will be redone:"
        yield from (f"  {path}" for path in journal.patched)
    else:
        yield f"There are no other edits since commit {journal.release_commit}, so no patch was written."

    if problems := list(_problems(journal)):
        yield ""
        yield "These need your hand:"
        yield from (f"  {problem}" for problem in problems)
    elif journal.plugins:
        yield "Every plug-in loads."

    yield ""
    yield "Nothing is committed. Next:"
    yield f"  git add --update && git add {shlex.join([FOLDER, *[PATCH] * bool(journal.patched)])}"
    yield "  fakeline status    # lists the work that will be redone"
    yield "  dvc repro"
    yield f'  git add dvc.lock results && git commit --all --message "Upgrade to Fakeline {__version__}"'


def _problems(journal: Journal) -> Iterator[str]:
    for kind, name in journal.plugins:
        yield from checks.plugin_problems(kind, name)
    for path in journal.written:
        if path.endswith(".py"):
            yield from checks.source_problems(path)
    yield from checks.settings_problems()
    for stage in journal.broken_stages:
        yield f"dvc.yaml: your stage {stage} uses the old code's folders. Point it at files outside them."
    if any(path.startswith("pipeline/papers/") for path in journal.patched):
        yield f"If you added a table in pipeline/papers/, move it from the patch to a TABLE in {FOLDER}/."
