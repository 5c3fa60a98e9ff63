import pytest

from fakeline.pipeline.datasets import ffpp_splits


@pytest.fixture
def root(tmp_path):
    (tmp_path / "data").mkdir()
    return tmp_path / "data"


@pytest.fixture
def store(tmp_path):
    return tmp_path / "store"


@pytest.fixture(autouse=True)
def no_download(monkeypatch, tmp_path):
    monkeypatch.setattr(ffpp_splits, "URL", (tmp_path / "nowhere").as_uri())
