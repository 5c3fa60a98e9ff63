"""Google's DeepFakeDetection (DFD), which FaceForensics++'s script downloads. All of it is for testing."""

from pathlib import Path

from ..video.suffixes import VIDEO_SUFFIXES
from . import ffpp
from .dataset import Dataset, Listing
from .ffpp_quality import verify_qualities
from .published import FIELD_FRAMES, Collector
from .record import FAKE, REAL, Video

METHOD = "DeepFakeDetection"
SIZES = {"actors": 363, METHOD: 3000}  # the fakes are a few more
# Target and scene. A fake has its donor after the target, and a code after the scene.
NAMES = {"actors": r"(\d+)__(\w+)", METHOD: r"(\d+)_\d+__(\w+)__[a-z0-9]+"}


def read(root: Path, store: Path) -> Listing:
    found = Collector("DFD")
    for source, folder in ffpp.source_folders(root, tuple(NAMES)).items():
        qualities = {path: quality for quality, path in ffpp.files_by_quality(folder, root)}
        for path, name in found.named(qualities, NAMES[source]):
            scene, fake = f"actors/{name[1]}__{name[2]}", source == METHOD
            found.add(
                Video(
                    f"{source}/{name[0]}",
                    path,
                    FAKE if fake else REAL,
                    scene,
                    method=METHOD if fake else "",
                    original=scene if fake else "",
                    split="test",
                    quality=qualities[path],
                )
            )
    videos, notes = verify_qualities(found.videos, root, store)
    return Listing(videos, found.notes(SIZES) + notes, drawable=())


DATASET = Dataset(
    title="DFD",
    expected="DFD: original_sequences/actors/ and manipulated_sequences/DeepFakeDetection/",
    suffixes=VIDEO_SUFFIXES,
    recognise=lambda root: bool(ffpp.source_folders(root, tuple(NAMES))),
    detect=lambda root: ffpp.has_only(root, METHOD),
    read=read,
    only_c40=lambda root, store: ffpp.only_c40(root, store, tuple(NAMES)),
    frames=FIELD_FRAMES,
    single_face_only=True,  # some scenes have several actors, of whom one is forged
    gives_all_splits=True,
    full_sizes={"test": sum(SIZES.values())},
    methods={METHOD: METHOD},
)
