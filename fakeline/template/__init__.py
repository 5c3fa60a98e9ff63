"""The files of a new workspace. Their names here are ones that neither git nor DVC acts on."""

import shutil
from pathlib import Path

TEMPLATE = Path(__file__).parent
# The settings and the stages are links to those of the clone, which is a workspace too.
FILES = {
    "params.yaml": "settings.yaml",
    "dvc.yaml": "stages.yaml",
    "plugins/README.md": "plugins.md",
    ".gitignore": "gitignore.txt",
    ".dvcignore": "dvcignore.txt",
    ".dvc/config": "dvc-config.txt",
    ".dvc/.gitignore": "dvc-gitignore.txt",
}


def write_workspace(folder: Path) -> None:
    for name, source in FILES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(TEMPLATE / source, folder / name)
