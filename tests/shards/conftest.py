import pytest

from fakeline.pipeline.core.workers import Pool


@pytest.fixture(scope="module")
def pool():
    with Pool(1) as pool:
        yield pool
