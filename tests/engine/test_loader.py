import threading
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image
from skimage import data

from fakeline.pipeline.core.errors import InputError
from fakeline.pipeline.engine.data.loader import Loader, Request
from fakeline.pipeline.engine.devices.hardware import Hardware
from fakeline.pipeline.engine.devices.runtime import Runtime
from fakeline.pipeline.preprocess.degradations.jpeg import jpeg
from tests.engine.support import store

IMAGES = np.stack([data.astronaut()[10 * i :, 200:][:64, :64] for i in range(20)])
RUNTIME = Runtime(Hardware(device="cpu", workers=3), 0)


@pytest.fixture
def samples(tmp_path):
    return store(tmp_path, "224", IMAGES, np.arange(20) % 2)


def test_batches_come_in_order_and_are_never_enlarged(samples):
    order = np.random.default_rng(0).integers(20, size=(30, 11))
    batches = Loader(samples, RUNTIME, SimpleNamespace(input_size=299)).batches(map(Request, order))
    assert np.array_equal(np.stack(list(batches)), IMAGES[order])


def test_jpeg_comes_before_shrinking(samples):
    [batch] = Loader(samples, RUNTIME, SimpleNamespace(input_size=24)).batches(
        [Request(np.array([5, 5]), np.array([0, 10]))]
    )
    expected = [Image.fromarray(x).resize((24, 24), Image.BILINEAR) for x in (IMAGES[5], jpeg(IMAGES[5], 10))]
    assert np.abs(batch.numpy() - np.array(expected, int)).max() <= 1


def test_an_unreadable_row_stops_the_loader_and_its_threads(samples):
    samples.rows.loc[7, "row"] = 500
    with pytest.raises(InputError, match=r"1\.h5: row 500"):
        list(Loader(samples, RUNTIME, None).batches([Request(np.arange(20))] * 9))
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("loader")]
