import pytest

from fakeline.pipeline.datasets import ffpp_splits
from fakeline.pipeline.plan.settings import Settings
from fakeline.pipeline.plan.workspace import Workspace


@pytest.fixture
def root(tmp_path):
    (tmp_path / "data").mkdir()
    return tmp_path / "data"


@pytest.fixture
def store(tmp_path):
    return tmp_path / "store"


@pytest.fixture
def listed(tmp_path):
    """The source of a dataset that params.yaml lists, beside `others`."""

    def source(name, path, others=(), splits=(), **options):
        datasets = {name: {"path": str(path), **options}} | {
            key: str(each) for key, each in dict(others).items()
        }
        return Workspace(Settings(datasets=datasets, splits=dict(splits)), tmp_path).sources[name]

    return source


@pytest.fixture(autouse=True)
def no_download(monkeypatch, tmp_path):
    monkeypatch.setattr(ffpp_splits, "URL", (tmp_path / "nowhere").as_uri())
