import itertools
import subprocess
import sys

import pytest

from fakeline.pipeline.core.errors import InputError
from fakeline.pipeline.datasets.registry import BUILT_IN, check_root
from tests.datasets.trees import put, put_json
from tests.support import CHECKOUT

LAYOUTS = {
    "ffpp": lambda root: put(root, "original_sequences/youtube/c23/videos/000.mp4"),
    "celebdf": lambda root: put(
        put(root, "Celeb-real/id0_0000.mp4"),
        "List_of_testing_videos.txt",
        content=b"1 Celeb-real/id0_0000.mp4",
    ),
    "dfdc": lambda root: put_json(put(root, "p/a.mp4"), "p/metadata.json", {"a.mp4": {"label": "REAL"}}),
    "wilddeepfake": lambda root: put(root, "deepfake_in_the_wild/real_test/1.tar.gz"),
    "own": lambda root: put(root, "real/a.mp4", "fake/a.mp4", "labels.csv"),
}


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
