"""Frame choice, geometry and colours, against the ffmpeg program."""

import struct

import av
import numpy as np
import pytest

from fakeline.pipeline.core.errors import VideoError
from fakeline.pipeline.video.container import count_packets, scan_packets
from fakeline.pipeline.video.selection import Selection
from fakeline.pipeline.video.source import Source
from tests.support import ffmpeg, ffmpeg_frames

WIDTH, HEIGHT, FRAMES = 160, 96, 60
H264 = ("-c:v", "libx264", "-crf", "12", "-x264-params", "b-adapt=0:bframes=3:keyint=25:scenecut=0")
VP9 = ("-c:v", "libvpx-vp9", "-deadline", "realtime")
BT709 = ("-vf", "scale=out_color_matrix=bt709", "-colorspace", "bt709")
FORMS = {
    "plain.mp4": H264,
    "plain.mkv": H264,
    "plain.flv": H264,
    "raw-stream.h264": H264,
    "fragmented.mp4": (*H264, "-movflags", "frag_keyframe+empty_moov"),
    "b-frames.avi": H264,
    "late-start.ts": (*H264, "-output_ts_offset", "100"),
    "422.mp4": (*H264, "-pix_fmt", "yuv422p"),
    "444.mp4": (*H264, "-pix_fmt", "yuv444p"),
    "grey.mkv": ("-c:v", "ffv1", "-pix_fmt", "gray"),
    "rgb.mp4": ("-c:v", "libx264rgb", "-crf", "0"),
    "full-range.mp4": (*H264, "-pix_fmt", "yuvj420p"),
    "full-range.webm": (*VP9, "-vf", "scale=out_range=pc", "-color_range", "pc"),
    "bt709.mp4": (*H264, *BT709),
    "bt2020.mp4": (*H264, "-vf", "scale=out_color_matrix=bt2020", "-colorspace", "bt2020nc"),
    "ten-bit-bt709.mov": (*H264, "-pix_fmt", "yuv420p10le", *BT709),
    "hevc.mp4": ("-c:v", "libx265", "-crf", "12", "-x265-params", "log-level=none"),
    "mpeg4-b-frames.mp4": ("-c:v", "mpeg4", "-q:v", "2", "-bf", "2"),
    "mpeg2.mpg": ("-c:v", "mpeg2video", "-q:v", "2", "-bf", "2"),
    "mjpeg.avi": ("-c:v", "mjpeg", "-q:v", "2"),
    "wmv2.wmv": ("-c:v", "wmv2", "-q:v", "2"),
    "vp9.ivf": VP9,
    "plain.nut": H264,
    "wide-pixels.mp4": (*H264, "-vf", "scale=120:96,setsar=4/3"),
    "variable-rate.mp4": (*H264, "-vf", r"select='lt(n\,20)+not(mod(n\,3))'", "-fps_mode", "vfr"),
    "one-frame.mp4": (*H264, "-frames:v", "1"),
    "Café 视频 a:b 100%d.MP4": (*H264, "-f", "mp4"),
}


@pytest.fixture(scope="module")
def master(tmp_path_factory):
    """Smooth, saturated, asymmetric pictures, each far from its neighbours."""
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    frames = [
        np.stack([np.sin(x / 23 + n), np.sin(y / 17 - 1.3 * n), np.sin((x + y) / 31 + 0.4 * n)], -1)
        for n in range(FRAMES)
    ]
    raw = tmp_path_factory.mktemp("master") / "frames.rgb"
    raw.write_bytes((128 + 100 * np.array(frames)).astype(np.uint8).tobytes())
    return (
        "-f",
        "rawvideo",
        "-pix_fmt",
        "rgb24",
        "-s",
        f"{WIDTH}x{HEIGHT}",
        "-i",
        raw,
        "-pix_fmt",
        "yuv420p",
    )


@pytest.fixture(scope="module")
def plain(master, tmp_path_factory):
    path = tmp_path_factory.mktemp("plain") / "plain.mp4"
    ffmpeg(*master, *H264, path)
    return path


def assert_reads_like_ffmpeg(path, size=(WIDTH, HEIGHT), decoder="av", stride=7):
    expected = ffmpeg_frames(path, *size)
    reader = Source(path).open(decoder)
    frames = {number: picture.rgb() for number, picture in reader.pictures(Selection(stride))}
    assert reader.count == len(expected)
    assert count_packets(path) == scan_packets(path).count
    assert list(frames) == list(range(0, len(expected), stride))
    for number, image in frames.items():
        assert image.shape == expected[number].shape
        difference = np.abs(image.astype(int) - expected[number])
        assert difference.mean() < 2, f"frame {number}"  # the wrong matrix gives 6, the next frame 50
        assert difference.max() < 20, f"frame {number}"  # the border included


@pytest.mark.parametrize("name", FORMS)
def test_form_reads_like_ffmpeg(master, tmp_path, name):
    ffmpeg(*master, *FORMS[name], tmp_path / name)
    assert_reads_like_ffmpeg(tmp_path / name)


def turned(plain, path, degrees, hflip=False):
    with av.open(str(plain)) as source, av.open(str(path), "w") as target:
        stream = target.add_stream_from_template(source.streams.video[0])
        stream.set_display_rotation(degrees, hflip=hflip)
        for packet in source.demux():
            if packet.size:
                packet.stream = stream
                target.mux(packet)
    return path


@pytest.mark.parametrize(
    ("degrees", "hflip"), [(90, False), (180, False), (270, False), (0, True), (90, True)]
)
def test_rotation_flags_are_followed(plain, tmp_path, degrees, hflip):
    path = turned(plain, tmp_path / "phone.mp4", degrees, hflip)
    assert_reads_like_ffmpeg(path, (HEIGHT, WIDTH) if degrees % 180 else (WIDTH, HEIGHT))


def test_the_containers_aspect_overrides_the_codecs(plain, tmp_path):
    ffmpeg("-i", plain, "-c", "copy", "-aspect", "200:96", tmp_path / "stretched.mkv")
    assert_reads_like_ffmpeg(tmp_path / "stretched.mkv", (200, HEIGHT))


def test_a_title_that_is_not_utf8_is_no_obstacle(plain, tmp_path):
    path = tmp_path / "titled.mp4"
    ffmpeg("-i", plain, "-c", "copy", "-metadata", "title=Cafe", "-metadata:s:v", "handler_name=Cafe", path)
    assert path.read_bytes().count(b"Cafe") == 2
    path.write_bytes(path.read_bytes().replace(b"Cafe", "Café".encode("latin-1")))
    assert_reads_like_ffmpeg(path)


def test_frames_that_an_edit_list_hides_are_not_counted(plain, tmp_path):
    ffmpeg("-ss", "0.5", "-i", plain, "-c", "copy", tmp_path / "trimmed.mp4")
    assert Source(tmp_path / "trimmed.mp4").open().packets.hidden
    assert_reads_like_ffmpeg(tmp_path / "trimmed.mp4")


def test_made_up_timestamps_do_not_choose_frames(master, tmp_path):
    ffmpeg(*master, *H264, tmp_path / "raw.h264")
    ffmpeg("-i", tmp_path / "raw.h264", "-c", "copy", tmp_path / "remuxed.mp4")
    assert_reads_like_ffmpeg(tmp_path / "remuxed.mp4")


@pytest.mark.parametrize("suffix", ["mkv", "ts"])
def test_a_recording_that_starts_between_keyframes(plain, tmp_path, suffix):
    path = tmp_path / f"late.{suffix}"
    ffmpeg("-i", plain, "-ss", "0.3", "-c", "copy", "-copyinkf", path)
    assert Source(path).open().count > len(ffmpeg_frames(path, WIDTH, HEIGHT))
    assert_reads_like_ffmpeg(path)


def test_a_false_frame_count_is_not_believed(master, tmp_path):
    path = tmp_path / "liar.avi"
    ffmpeg(*master, "-c:v", "mpeg4", "-q:v", "2", path)
    data = bytearray(path.read_bytes())
    for position in (data.index(b"avih") + 24, data.index(b"strh") + 40):
        assert struct.unpack_from("<I", data, position) == (FRAMES,)
        struct.pack_into("<I", data, position, 100_000)
    path.write_bytes(data)
    assert_reads_like_ffmpeg(path)


def test_a_size_that_changes_midway(master, tmp_path):
    ffmpeg(*master, *H264, "-frames:v", "10", tmp_path / "a.ts")
    ffmpeg(*master, *H264, "-frames:v", "10", "-vf", "scale=64:96,setsar=1", tmp_path / "b.ts")
    (tmp_path / "both.ts").write_bytes((tmp_path / "a.ts").read_bytes() + (tmp_path / "b.ts").read_bytes())
    sizes = [(p.width, p.height) for _, p in Source(tmp_path / "both.ts").open().pictures(Selection(1))]
    assert sizes == [(WIDTH, HEIGHT)] * 10 + [(64, 96)] * 10


def test_interlaced_frames_show_one_field(master, plain, tmp_path):
    path = tmp_path / "interlaced.mkv"
    ffmpeg(
        *master, "-vf", "interlace=lowpass=off", "-pix_fmt", "yuv444p", *H264, "-flags", "+ildct+ilme", path
    )
    progressive = ffmpeg_frames(plain, WIDTH, HEIGHT).astype(int)
    pictures = dict(Source(path).open().pictures(Selection(4)))
    assert len(pictures) == 8
    for number, picture in pictures.items():
        assert np.abs(picture.rgb() - progressive[2 * number]).mean() < 3


def test_skipping_is_bit_exact(plain):
    every = dict(Source(plain).open().pictures(Selection(1)))
    for number, picture in Source(plain).open().pictures(Selection(5, budget=7)):
        assert np.array_equal(picture.rgb(), every[number].rgb())


@pytest.mark.parametrize("share", [0.3, 0.5, 0.9])
@pytest.mark.parametrize(
    "name",
    [
        "plain.mp4",
        "faststart.mp4",
        "fragmented.mp4",
        "plain.mkv",
        "plain.flv",
        "b-frames.avi",
        "late-start.ts",
        "mpeg2.mpg",
        "full-range.webm",
        "wmv2.wmv",
    ],
)
def test_a_cut_download_is_refused(master, tmp_path, name, share):
    path = tmp_path / name
    ffmpeg(*master, *FORMS.get(name, (*H264, "-movflags", "+faststart")), path)
    data = path.read_bytes()
    path.write_bytes(data[: int(len(data) * share) | 1])
    with pytest.raises(VideoError, match=r"cut short|unfinished download"):
        list(Source(path).open().pictures(Selection(5)))


def with_extra_packet(source, path, data, after):
    with av.open(str(source)) as given, av.open(str(path), "w") as made:
        stream, unit = made.add_stream_from_template(given.streams.video[0]), given.streams.video[0].time_base
        packets = [packet for packet in given.demux(video=0) if packet.size]
        extra = av.Packet(data)
        extra.time_base, extra.pts, extra.dts = unit, packets[after].pts + 100, packets[after].dts + 100
        if after == FRAMES - 1:
            extra.pts = extra.dts = max(packet.pts + packet.duration for packet in packets)
        for packet in [*packets[: after + 1], extra, *packets[after + 1 :]]:
            packet.stream = stream
            made.mux(packet)
    return path


def assert_same_frames(path, expected):
    reader = Source(path).open()
    found, wanted = (list(r.pictures(Selection(7))) for r in (reader, Source(expected).open()))
    assert reader.count == FRAMES
    assert [number for number, _ in found] == list(range(0, FRAMES, 7))
    assert all(np.array_equal(a.rgb(), b.rgb()) for (_, a), (_, b) in zip(found, wanted, strict=True))


UNITS = {
    "end of stream": b"\x0b",
    "delimiter": b"\x09\xf0",
    "user data": b"\x06\x05\x14" + b"a" * 20 + b"\x80",
    "filler": b"\x0c" + b"\xff" * 98 + b"\x80",
}


@pytest.mark.parametrize("after", [12, FRAMES - 1])
@pytest.mark.parametrize("suffix", ["mp4", "mkv"])
@pytest.mark.parametrize("unit", UNITS)
def test_a_packet_without_a_picture_is_no_frame(plain, tmp_path, unit, suffix, after):
    data = len(UNITS[unit]).to_bytes(4) + UNITS[unit]
    assert_same_frames(with_extra_packet(plain, tmp_path / f"a.{suffix}", data, after), plain)


def test_an_end_marker_is_not_counted_from_the_index(plain, tmp_path):
    assert count_packets(with_extra_packet(plain, tmp_path / "a.mp4", b"\0\0\0\1\x0b", FRAMES - 1)) == FRAMES


def test_a_frame_of_zeros_is_damage_and_no_marker(plain, tmp_path):
    path = with_extra_packet(plain, tmp_path / "a.mp4", bytes(500), FRAMES - 1)
    with pytest.raises(VideoError, match="damaged"):
        list(Source(path).open().pictures(Selection(5)))


@pytest.mark.parametrize("suffix", ["mp4", "mkv"])
@pytest.mark.parametrize("other", ["color=s=800x600:d=0.04", "color=s=32x24:d=2.4"])
def test_a_cover_or_preview_before_the_video_is_passed_over(plain, tmp_path, suffix, other):
    path = tmp_path / f"a.{suffix}"
    ffmpeg(
        "-f",
        "lavfi",
        "-i",
        other,
        "-i",
        plain,
        "-map",
        0,
        "-map",
        1,
        "-c:v:0",
        "mjpeg",
        "-c:v:1",
        "copy",
        path,
    )
    assert_same_frames(path, plain)


def test_of_two_videos_the_default_one_is_read(plain, tmp_path):
    flags = ("-disposition:v:0", "0", "-disposition:v:1", "default")
    other = ("-f", "lavfi", "-i", "color=s=192x128:d=2.4")
    ffmpeg(*other, "-i", plain, "-map", 0, "-map", 1, "-c:v:1", "copy", *flags, tmp_path / "a.mkv")
    assert_reads_like_ffmpeg(tmp_path / "a.mkv")


@pytest.mark.parametrize("change", [-30, -3001, 1001])
@pytest.mark.parametrize("suffix", ["ts", "m2ts", "mkv", "avi", "wmv"])
def test_whole_pictures_are_read_whatever_happened_after_them(master, tmp_path, suffix, change):
    whole, path = tmp_path / f"whole.{suffix}", tmp_path / f"a.{suffix}"
    ffmpeg("-f", "lavfi", "-i", "sine=d=6", *master, whole)
    data = whole.read_bytes()
    path.write_bytes(data[:change] if change < 0 else data + bytes(change))
    assert_same_frames(path, whole)


@pytest.mark.parametrize("suffix", ["mkv", "avi", "wmv"])
def test_a_cut_download_with_sound_is_refused(master, tmp_path, suffix):
    ffmpeg("-f", "lavfi", "-i", "sine=d=2.4", *master, path := tmp_path / f"a.{suffix}")
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * 0.85)])
    with pytest.raises(VideoError, match="cut short"):
        Source(path).open()


@pytest.mark.parametrize("space", ["ycgco", "ictcp", "chroma-derived-nc"])
def test_a_colour_space_that_ffmpeg_cannot_convert_is_taken_as_untagged(master, tmp_path, space):
    form = ("-c:v", "ffv1", "-pix_fmt", "yuv420p10le")
    ffmpeg(*master, *form, tmp_path / "untagged.mkv")
    ffmpeg("-i", tmp_path / "untagged.mkv", "-c", "copy", "-colorspace", space, tmp_path / "a.mkv")
    with av.open(str(tmp_path / "a.mkv")) as container:
        assert next(container.decode()).colorspace > 7
    assert_same_frames(tmp_path / "a.mkv", tmp_path / "untagged.mkv")


def test_decord_can_read_a_video_twice(plain):
    pytest.importorskip("decord")
    reader = Source(plain).open("decord")
    first, second = ([picture.rgb() for _, picture in reader.pictures(Selection(20))] for _ in range(2))
    assert np.array_equal(first, second)


@pytest.mark.parametrize("decoder", ["av", "decord"])
def test_concealed_damage_is_refused(plain, tmp_path, decoder):
    pytest.importorskip(decoder)
    with av.open(str(plain)) as container:
        keyframe = [packet for packet in container.demux() if packet.is_keyframe][1]
    data = bytearray(plain.read_bytes())
    middle = keyframe.pos + keyframe.size // 2
    data[middle : middle + 200] = bytes(200)
    (tmp_path / "damaged.mp4").write_bytes(data)
    with pytest.raises(VideoError, match="damaged"):
        list(Source(tmp_path / "damaged.mp4").open(decoder).pictures(Selection(5)))


@pytest.mark.parametrize("name", [name for name in FORMS if name != "raw-stream.h264"])
def test_decord_reads_like_ffmpeg_or_refuses(master, tmp_path, name):
    pytest.importorskip("decord")
    ffmpeg(*master, *FORMS[name], tmp_path / name)
    try:
        assert_reads_like_ffmpeg(tmp_path / name, decoder="decord")
    except VideoError as error:
        assert name not in ("plain.mp4", "444.mp4", "mpeg4-b-frames.mp4")  # the datasets' own forms
        assert "use the decoder av" in error.reason
