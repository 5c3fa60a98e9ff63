"""Small dataset trees. The catalog decodes nothing, so most files only need content of their own."""

import io
import json
import tarfile

from fakeline.pipeline.datasets.catalog import build_catalog

METHODS = ("Deepfakes", "Face2Face", "FaceSwap", "NeuralTextures")


def put(root, *paths, content=None):
    for path in paths:
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(path.encode(errors="replace") if content is None else content)
    return root


def put_json(root, path, value):
    return put(root, path, content=json.dumps(value).encode())


def put_tar(path, files, mode="w"):
    path.parent.mkdir(parents=True, exist_ok=True)
    with tarfile.open(path, mode, format=tarfile.GNU_FORMAT) as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))


# The least that each layout is recognised by.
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


def catalog(name, root, store, seed=0, val=0.2, test=0.2):
    found = build_catalog(name, root, store, seed=seed, val=val, test=test)
    return found.videos.set_index("id", drop=False), "\n".join(found.notes)


def catalog_of(source):
    found = source.catalog()
    return found.videos.set_index("id", drop=False), "\n".join(found.notes)


def labels_in_test(videos):
    """The test videos' labels by id."""
    return videos.label[videos.split == "test"].to_dict()
