import av
import numpy as np
import pytest

from pipeline.video.encode import write_like_ffpp
from pipeline.video.selection import Selection
from pipeline.video.source import Source
from tests.support import ffmpeg, ffmpeg_frames

PATTERN = ("-f", "lavfi", "-i", "testsrc2=d=2:s=320x240")


def reencode(source, target, crf):
    reader = Source(source).open()
    write_like_ffpp(target, (picture for _, picture in reader.pictures(Selection())), reader.rate, crf)


def luma(path):
    return np.frombuffer(
        ffmpeg("-i", path, "-vf", "extractplanes=y", "-f", "rawvideo", "-"), np.uint8
    ).astype(int)


def test_low_quality_is_what_ffmpeg_makes_with_the_same_settings(tmp_path):
    source, ours, theirs = (tmp_path / f"{name}.mp4" for name in ("source", "ours", "theirs"))
    ffmpeg(*PATTERN, "-crf", "10", "-g", "5", source)
    reencode(source, ours, 40)
    ffmpeg("-i", source, "-c:v", "libx264", "-crf", "40", "-pix_fmt", "yuv444p", theirs)

    for setting in (b" crf=40.0 ", b" keyint=250 ", b" subme=7 ", b" bframes=3 "):
        assert setting in ours.read_bytes()
    with av.open(str(ours)) as container:
        assert container.streams.video[0].codec_context.pix_fmt == "yuv444p"
        assert sum(packet.is_keyframe for packet in container.demux()) == 1
    assert ours.stat().st_size == pytest.approx(theirs.stat().st_size, rel=0.05)
    our_loss, their_loss = (np.abs(luma(path) - luma(source)).mean() for path in (ours, theirs))
    assert our_loss == pytest.approx(their_loss, rel=0.05)


def test_reencoding_gives_the_same_bytes_each_time(tmp_path):
    ffmpeg(*PATTERN, "-frames:v", "12", tmp_path / "source.mp4")
    for n in range(4):
        reencode(tmp_path / "source.mp4", tmp_path / f"{n}.mp4", 23)
    assert len({(tmp_path / f"{n}.mp4").read_bytes() for n in range(4)}) == 1


@pytest.mark.parametrize(
    "form",
    [
        ("-pix_fmt", "yuvj420p"),
        ("-vf", "scale=out_color_matrix=bt709", "-colorspace", "bt709"),
        ("-c:v", "libx264rgb"),
        ("-pix_fmt", "gray"),
        ("-vf", "scale=240:240,setsar=4/3"),
    ],
)
def test_reencoding_keeps_colours_and_shape(tmp_path, form):
    ffmpeg(*PATTERN, "-frames:v", "3", *form, tmp_path / "source.mp4")
    reencode(tmp_path / "source.mp4", tmp_path / "copy.mp4", 0)
    source, copy = (ffmpeg_frames(tmp_path / name, 320, 240) for name in ("source.mp4", "copy.mp4"))
    assert np.median(np.abs(copy.astype(int) - source).max(axis=-1)) <= 1
    assert next(Source(tmp_path / "copy.mp4").open().pictures(Selection()))[1].width == 320
