import itertools
import subprocess
import sys

import pytest

from fakeline.pipeline.core.errors import InputError
from fakeline.pipeline.datasets.registry import BUILT_IN, check_root
from tests.datasets.trees import LAYOUTS, put
from tests.support import CHECKOUT


@pytest.mark.parametrize(("asked", "present"), list(itertools.permutations(LAYOUTS, 2)))
def test_the_wrong_dataset_is_named(root, asked, present):
    check_root(present, LAYOUTS[present](root))
    with pytest.raises(InputError, match=rf"which holds .* looks like datasets\.{present}\. Expected"):
        check_root(asked, root)


@pytest.mark.parametrize("name", BUILT_IN)
def test_mistyped_unmounted_and_packed_roots(root, name):
    with pytest.raises(InputError, match=r"is empty.*mounted.*Expected"):
        check_root(name, root)
    put(root, "download.zip")
    with pytest.raises(InputError, match=r"does not exist.*holds download.zip.*Expected"):
        check_root(name, root / "typo/deeper")
    with pytest.raises(InputError, match="unpack it"):
        check_root(name, root / "download.zip")


def test_folders_without_videos(root):
    (root / "original_sequences/youtube/c23/videos").mkdir(parents=True)
    with pytest.raises(InputError, match="no videos"):
        check_root("ffpp", root)


def test_two_copies_under_one_root_are_ambiguous(root):
    for version in ("v1", "v2"):
        LAYOUTS["celebdf"](root / version)
    with pytest.raises(InputError, match="several copies of the dataset: v1, v2"):
        check_root("celebdf", root)


def test_imports_stay_light():
    code = (
        "import sys, fakeline.pipeline.datasets.hashing; assert 'pandas' not in sys.modules;"
        "from fakeline.pipeline.datasets import catalog, registry;"
        "[registry.find_dataset(name) for name in registry.BUILT_IN];"
        "assert not {'torch', 'cv2', 'av'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], cwd=CHECKOUT, check=True)
