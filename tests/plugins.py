"""Loading a workspace's plug-ins in the tests' own process."""

import sys
from contextlib import chdir, contextmanager


@contextmanager
def inside(workspace):
    """Python forgets the workspace's plug-ins afterwards, so that another's can be loaded."""
    path = list(sys.path)
    try:
        with chdir(workspace):
            yield workspace
    finally:
        sys.path[:] = path
        for name in [name for name in sys.modules if name.partition(".")[0] == "plugins"]:
            del sys.modules[name]


def with_plugins(folder, **texts):
    """Makes `folder` just enough of a workspace, with a plug-in for each name."""
    (folder / "plugins").mkdir(parents=True, exist_ok=True)
    (folder / "dvc.yaml").write_text("stages: {plan: {cmd: python -m fakeline.stages.plan}}\n")
    for name, text in texts.items():
        (folder / f"plugins/{name}.py").write_text(text)
    return folder
