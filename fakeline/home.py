"""Where the code of `pipeline`, `models` and `stages` is: in a workspace, or else in the installed copy."""

from pathlib import Path

from . import __version__

_PACKAGE = Path(__file__).parent
# The wheel carries a workspace's files in `bundled`. A clone is a workspace itself.
INSTALLED = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parent
VERSION_FILE = ".fakeline-version"
# Enough to tell a workspace from any other DVC project with folders of these names.
_SIGNS = ("dvc.yaml", "models/__init__.py", "pipeline/shards/reader.py", "stages/plan.py")


def find_workspace() -> Path | None:
    """The workspace that the current folder is in."""
    for folder in (Path.cwd(), *Path.cwd().parents):
        if all((folder / sign).is_file() for sign in _SIGNS):
            return folder
    return None


def code_folder() -> Path:
    return find_workspace() or INSTALLED


def other_version() -> str:
    """The release that the current workspace's code was copied from, if that is not this one."""
    file = code_folder() / VERSION_FILE
    made_by = file.read_text().strip() if file.is_file() else ""
    return "" if made_by == __version__ else made_by
