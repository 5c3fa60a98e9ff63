import pytest

from tests.engine.support import crops


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    """Training and validation samples."""
    return crops(tmp_path_factory.mktemp("train"), 48), crops(tmp_path_factory.mktemp("val"), 21, seed=1)
