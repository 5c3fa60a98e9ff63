"""Inputs past the limits are refused by a process that may take 1 GiB and stall for 20 seconds."""

import gzip
import os
import struct
import tarfile
import zlib
from functools import partial

import pytest

from fakeline.pipeline.core.errors import InputError, VideoError
from fakeline.pipeline.core.workers import Pool
from fakeline.pipeline.datasets.labelfiles import read_json_file
from fakeline.pipeline.video.source import Source
from tests.video.reading import read_all


@pytest.fixture(scope="module")
def capped():
    with Pool(1, stall_seconds=20, memory_bytes=2**30) as pool:
        yield lambda *call: list(pool.run([partial(*call)]))


def png(width, height):
    """The header is all that should be read."""
    chunks = (
        b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0),
        b"IDAT" + zlib.compress(bytes(99)),
    )
    body = b"".join(struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks)
    return b"\x89PNG\r\n\x1a\n" + body


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("wide.png", png(16_385, 1)),
        ("large.png", png(12_000, 12_000)),
        ("bomb.png", png(30_000, 30_000)),
        ("large.y4m", b"YUV4MPEG2 W9000 H9000 F25:1 C420\nFRAME\n"),
        ("stretched.y4m", b"YUV4MPEG2 W16 H16 F25:1 A5000:1 C420\nFRAME\n" + bytes(384)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_too_large_a_frame(capped, tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(VideoError, match=r"too_large.*limit"):
        capped(read_all, Source(tmp_path / name, "image" if "png" in name else "video"))


def test_pixels_of_an_absurd_shape(capped, tmp_path):
    (tmp_path / "thin.y4m").write_bytes(b"YUV4MPEG2 W16 H16 F25:1 A1:17 C420\nFRAME\n" + bytes(384))
    with pytest.raises(VideoError, match="an impossible shape"):
        capped(read_all, Source(tmp_path / "thin.y4m"))


@pytest.mark.slow
def test_too_many_frames(capped, tmp_path):
    (tmp_path / "long.y4m").write_bytes(b"YUV4MPEG2 W2 H2 F25:1 C420\n" + b"FRAME\n......" * 1_000_001)
    with pytest.raises(VideoError, match="limit of 1,000,000 frames"):
        capped(read_all, Source(tmp_path / "long.y4m"))


def test_too_large_a_file(capped, tmp_path):
    (tmp_path / "huge").touch()
    os.truncate(tmp_path / "huge", 2**32)
    with pytest.raises(VideoError, match="limit of 536,870,912 bytes"):
        capped(read_all, Source(tmp_path / "huge", "image"))
    with pytest.raises(InputError, match="limit for label files"):
        read_json_file(tmp_path / "huge")


@pytest.mark.parametrize("text", ["[" * 100_000, "1" * 100_000], ids=["deep", "long number"])
def test_json_that_python_gives_up_on(tmp_path, text):
    (tmp_path / "metadata.json").write_text(text)
    with pytest.raises(InputError, match="not valid JSON"):
        read_json_file(tmp_path / "metadata.json")


def member(size, kind=tarfile.REGTYPE):
    info = tarfile.TarInfo("a/0.png")
    info.size, info.type = size, kind
    return info.tobuf(tarfile.GNU_FORMAT)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: member(2**32), "a member of 4,294,967,296 bytes"),
        (lambda: member(2**32, tarfile.GNUTYPE_LONGNAME), "a member of 4,294,967,296 bytes"),
        (lambda: gzip.compress(member(2**22) + bytes(2**22)) * 100, "unpacks to more than 100 times"),
        pytest.param(lambda: member(0) * 200_001, "more than 200,000 members", marks=pytest.mark.slow),
    ],
)
def test_archive_bombs(capped, tmp_path, make, message):
    (tmp_path / "1.tar").write_bytes(make())
    with pytest.raises(InputError, match=message):
        capped(read_all, Source(tmp_path / "1.tar", "sequence", "a"))
