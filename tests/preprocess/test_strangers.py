"""Files from other people reach nothing beyond themselves."""

import os
import shutil
import socket
import tarfile
import threading
from pathlib import Path

import pytest
import torch

from fakeline.pipeline.core.errors import InputError, VideoError
from fakeline.pipeline.faces.choice import DetectorChoice
from fakeline.pipeline.shards.export import export_crops
from fakeline.pipeline.shards.index import ShardIndex
from fakeline.pipeline.video.selection import Selection
from fakeline.pipeline.video.source import Source
from tests.datasets.trees import catalog, put_tar
from tests.support import CHECKOUT, fakeline

SCRIPTS = {
    "concat": "ffconcat version 1.0\nfile {}\n",
    "hls": "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{}\n#EXT-X-ENDLIST\n",
}


@pytest.mark.parametrize("name", ["list.mp4", "list.m3u8"])
@pytest.mark.parametrize("script", SCRIPTS)
def test_a_playlist_opens_no_url_and_no_other_file(tmp_path, script, name):
    other, opened = tmp_path / "other.ts", threading.Event()
    os.mkfifo(other)

    def watch():
        with other.open("wb"):  # returns once a reader opens the pipe
            opened.set()

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    with socket.create_server(("127.0.0.1", 0)) as server:
        for target in (other.name, f"http://127.0.0.1:{server.getsockname()[1]}/a.ts"):
            (tmp_path / name).write_text(SCRIPTS[script].format(target))
            with pytest.raises(VideoError, match="not in a known video format"):
                Source(tmp_path / name).open()
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert not opened.is_set()
    other.read_bytes()
    assert opened.wait(10)


def test_names_in_a_list_stay_inside_the_export(tmp_path):
    folder = shutil.copytree(CHECKOUT / "tests/store/formats/v1/faces", tmp_path / "faces")
    dataset = ShardIndex.read(folder)
    names = ["../a", "../../b", str(tmp_path / "c"), "d/../../e", "..", "f"]
    dataset.index = dataset.index.drop(columns="variant").assign(path=names)
    dataset.write(folder)
    out = tmp_path / "deep/er/out"
    (out / "f").mkdir(parents=True)
    (out / "f" / f".{'0' * 32}.tmp.png").touch()  # of a killed export
    export_crops(folder, out, 224)
    assert len(list(tmp_path.rglob("*.png"))) == len(list(out.rglob("0.png"))) == 6


def test_an_archive_writes_nothing_and_its_links_are_not_followed(tmp_path):
    archive = tmp_path / "data/real_train/1.tar"
    put_tar(archive, {"../../real/0/0.png": b"a", f"{tmp_path}/real/1/0.png": b"b"})
    with tarfile.open(archive, "a") as file:
        link = tarfile.TarInfo("1/real/2/0.png")
        link.type, link.linkname = tarfile.SYMTYPE, str(archive)
        file.addfile(link)
    videos, _ = catalog("wilddeepfake", tmp_path / "data", tmp_path / "store")
    assert len(videos) == 2
    for member in videos["member"]:
        with pytest.raises(VideoError, match="not a whole image"):
            list(Source(archive, "sequence", member).open().pictures(Selection()))
    assert not list(tmp_path.rglob("*.png"))


@pytest.mark.parametrize("name", ["retinaface", pytest.param("retinaface_r50", marks=pytest.mark.slow)])
def test_face_weights_run_no_pickled_code(tmp_path, name):
    class Touches:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    if name == "retinaface_r50":
        pytest.importorskip("retinaface")
    torch.save({"weight": Touches()}, tmp_path / "weights.pth")
    with pytest.raises(InputError, match="cannot be loaded from"):
        DetectorChoice(name, tmp_path / "weights.pth").load()
    assert not (tmp_path / "ran").exists()


@pytest.mark.slow
def test_onnx_runtime_keeps_no_telemetry(shared, retinaface, tmp_path):
    """With it on, it makes a device identifier and a queue of events under the user's cache folder."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("ORT_")}
    environment |= {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path / ".cache")}
    arguments = (shared / "clips/grid/bbaf2n.mpg", tmp_path / "out", "--weights", retinaface.weights)
    assert fakeline("extract", *arguments, env=environment).returncode == 0
    assert not list(tmp_path.rglob("*onnxruntime*"))
