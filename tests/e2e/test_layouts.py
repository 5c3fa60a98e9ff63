"""`dvc repro` on a miniature of each further dataset, whole and then as a partial download."""

import itertools
import shutil
import tarfile

import pytest

from fakeline.pipeline.datasets.registry import FURTHER
from fakeline.pipeline.demo.generate import write_demo
from tests.datasets.miniatures import MINIATURES, originals
from tests.datasets.trees import put
from tests.e2e.workspace import Workspace

pytestmark = pytest.mark.slow
TABLE = """
import fakeline

def TABLE(context):
    columns = {name: {"dataset": name} for name in context.datasets}
    every = {"protocol": "spectranet", "metric": "video_auc"}
    return fakeline.Table(title="Every dataset", every=every, rows={"SpectraNet": {}}, columns=columns)
"""
OPTIONS = {"deepfakebench": {"subset": "celebdf"}}
# Each one's number of test videos, and a test fake that the partial download lacks.
EXPECTED = {
    "dfd": (4, "manipulated_sequences/DeepFakeDetection/c23/videos/01_02__kitchen_pan__YR5OVD4S.mp4"),
    "dfdcp": (3, "method_B/1003254/1003254_A/1255229_1003254_A_001.mp4"),
    "faceshifter": (4, "manipulated_sequences/FaceShifter/c23/videos/020_023.mp4"),
    "deeperforensics": (4, "manipulated_videos/end_to_end/000_W101.mp4"),
    "ffiw": (4, "target/val/val_00000000.mp4"),
    "uadfv": (4, "fake/0000_fake.mp4"),
    "celebdfpp": (4, "Celeb-synthesis/FaceSwap/Celeb-DF-v2/id0_id9_0000.mp4"),
    "fakeavceleb": (4, "FakeVideo-RealAudio/Asian (East)/men/*/00109_1.mp4"),
    "deepfakeeval": (4, "video-data/aB-1.mp4"),
    "deepfakebench": (4, "Celeb-DF-v2/Celeb-synthesis/frames/id0_id1_0000/*.png"),
    "df40": (12, "simswap/ff/frames/020_023/*.png"),
}


def copies_of(demo):
    """Return a `put` that writes the demo's videos and face crops, with an ending that makes each unique."""
    videos = itertools.cycle(sorted(demo.glob("ffpp/original_sequences/**/c23/**/*.mp4")))
    with tarfile.open(min(demo.rglob("*.tar.gz"))) as archive:
        faces = itertools.cycle([archive.extractfile(member).read() for member in archive if member.isfile()])

    def put_media(root, *paths):
        for path in paths:
            content = next(videos).read_bytes() if path.endswith(".mp4") else next(faces)
            put(root, path, content=content + f"{root.name}/{path}".encode())
        return root

    return put_media


def test_every_further_dataset_reaches_a_table_whole_and_in_part(tmp_path, retinaface):
    write_demo(tmp_path / "demo", people=6, frames=4, datasets=["ffpp", "wilddeepfake"])
    put_media = copies_of(tmp_path / "demo")
    for name in FURTHER:
        MINIATURES[name](tmp_path / "whole" / name, put_media)
    originals(tmp_path / "whole/deeperforensics", put_media)
    shutil.copytree(tmp_path / "whole", tmp_path / "partial")
    for name, (_, pattern) in EXPECTED.items():
        for file in (tmp_path / "partial" / name).glob(pattern):
            file.unlink()
    settings = {"profile": "demo", "tables": ["everywhere"], "train_on": "ffpp", "train.epochs": 1}
    settings |= {"faces.detector": "retinaface", "faces.weights": retinaface.weights, "hardware.jobs": 1}
    workspace = Workspace(tmp_path / "workspace", settings)
    (workspace.folder / "plugins/everywhere.py").write_text(TABLE)

    for download, lacking in (("whole", 0), ("partial", 1)):
        datasets = {
            name: {"path": str(tmp_path / download / name), **OPTIONS.get(name, {})} for name in FURTHER
        }
        datasets["deeperforensics"]["originals"] = "."
        workspace.set({"datasets": {"ffpp": str(tmp_path / "demo/ffpp"), **datasets}})
        workspace.run("dvc", "repro")

        row = workspace.sheet("everywhere").loc["SpectraNet"]
        for name, (count, _) in EXPECTED.items():
            scores = workspace.table(f"evaluate/spectranet/spectranet-hq-seed0/{name}-hq.parquet")
            assert (name, scores["id"].nunique()) == (name, count - lacking)
            assert 0 <= row[name] <= 1
            notes = workspace.text(f"cache/catalog/{name}/notes.txt")
            assert not lacking or "partial" in notes or "not in the download" in notes
