import tarfile
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from fakeline.pipeline.core.errors import VideoError
from fakeline.pipeline.video.selection import Selection
from fakeline.pipeline.video.source import Source

HEIC = Path(__file__).with_name("heic")  # `waves`, as libheif wrote them


def test_sequences_follow_their_numbers_packed_or_not(tmp_path):
    folder = tmp_path / "7" / "fake" / "3"
    folder.mkdir(parents=True)
    for number in (8, 9, 10, 11, 100):
        Image.new("RGB", (8, 8), (number, 0, 255)).save(folder / f"{number}.png")
    (folder / "._8.png").write_bytes(b"macOS metadata")
    with tarfile.open(tmp_path / "7.tar.gz", "w") as archive:
        archive.add(tmp_path / "7", "./7")
    for source in (Source(folder, "sequence"), Source(tmp_path / "7.tar.gz", "sequence", "./7/fake/3")):
        colours = {
            number: tuple(picture.rgb()[4, 4]) for number, picture in source.open().pictures(Selection(2))
        }
        assert colours == {0: (8, 0, 255), 2: (10, 0, 255), 4: (100, 0, 255)}


def test_sequences_before_a_cut_in_their_archive_are_whole(tmp_path):
    Image.new("RGB", (8, 8)).save(tmp_path / "frame.png")
    with tarfile.open(tmp_path / "1.tar", "w", format=tarfile.USTAR_FORMAT) as archive:
        for name in ("a/0.png", "a/1.png", "b/0.png"):
            archive.add(tmp_path / "frame.png", name)
    (tmp_path / "1.tar").write_bytes((tmp_path / "1.tar").read_bytes()[: 5 * 512 + 20])
    assert len(list(Source(tmp_path / "1.tar", "sequence", "a").open().pictures(Selection()))) == 2


def test_a_photo_is_turned_by_its_exif(tmp_path):
    upright = np.zeros((40, 20, 3), np.uint8)
    upright[:20] = 255
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(upright)).save(tmp_path / "a.jpg", exif=exif)
    [(_, picture)] = Source(tmp_path / "a.jpg", "image").open().pictures(Selection())
    assert np.abs(picture.rgb().astype(int) - upright).mean() < 3


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.avif"])
def test_half_an_image_is_refused(tmp_path, name):
    path = tmp_path / name
    Image.fromarray(np.random.default_rng(0).integers(0, 255, (64, 64, 3), np.uint8)).save(path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(VideoError, match=f"{name} is not a whole image"):
        list(Source(path, "image").open().pictures(Selection()))


def waves(width, height):
    y, x = np.mgrid[:height, :width]
    return (128 + 100 * np.stack([np.sin(x / 23), np.sin(y / 17), np.sin((x + y) / 31)], -1)).astype(np.uint8)


def read(path):
    [(_, picture)] = Source(path, "image").open().pictures(Selection())
    return picture.rgb().astype(int)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("odd-size", waves(151, 93)),
        ("bt709", waves(160, 96)),
        ("ten-bit", waves(160, 96)),
        ("alpha", waves(160, 96)),
        ("tiled", waves(150, 100)),
        ("tiled-turned", np.rot90(waves(150, 100), -1)),
        ("turned-mirrored", waves(151, 93).transpose(1, 0, 2)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_heic_photo_is_read_whole_and_upright(name, expected):
    assert np.abs(read(HEIC / f"{name}.heic") - expected).mean() < 2.5


@pytest.mark.parametrize("length", [20, 300, 1500, -1])
def test_a_cut_heic_photo_is_refused(tmp_path, length):
    (tmp_path / "a.heic").write_bytes((HEIC / "tiled.heic").read_bytes()[:length])
    with pytest.raises(VideoError, match="is not a whole image"):
        read(tmp_path / "a.heic")


def test_an_avif_photo_is_turned_upright(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(waves(151, 93))).save(tmp_path / "a.avif", exif=exif)
    assert np.abs(read(tmp_path / "a.avif") - waves(151, 93)).mean() < 2.5
