import signal

import pytest
from filelock import FileLock
from hypothesis import settings

from fakeline.pipeline.faces.choice import DetectorChoice
from tests.e2e.workspace import Workspace
from tests.plugins import inside, with_plugins
from tests.support import SHARED

# A shell starts background jobs with Ctrl-C ignored, which the processes that we interrupt would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("needs the folder `shared` beside the checkout, with its clips, weights and lists")
    return SHARED


@pytest.fixture(scope="session")
def retinaface(shared):
    return DetectorChoice("retinaface", shared / "weights" / "mobilenet0.25_Final.pth")


@pytest.fixture(scope="session")
def shared_folder(tmp_path_factory, worker_id):
    """A temporary one, for all the tests' processes."""
    base = tmp_path_factory.getbasetemp()
    return base if worker_id == "master" else base.parent


@pytest.fixture(scope="session")
def finished_demo(shared_folder):
    """The whole demo, run once. A test that changes it takes a `copy`."""
    folder = shared_folder / "finished demo"
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            Workspace(folder, {}).run("dvc", "repro")
            Workspace(folder).commit()
    assert (folder / "results/report.html").exists(), "the demo failed in an earlier test"
    return Workspace(folder)


@pytest.fixture
def plugins(tmp_path):
    """The empty plugins/ of a workspace that is the current folder."""
    with inside(with_plugins(tmp_path)):
        yield tmp_path / "plugins"
