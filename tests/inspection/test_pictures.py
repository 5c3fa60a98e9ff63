import numpy as np
import pytest

from fakeline.inspection import spectra
from fakeline.inspection.footage import FrameRequest, decode
from tests.support import ffmpeg, ffmpeg_frames


@pytest.mark.parametrize(("name", "codec"), [("clip.mp4", "libx264"), ("clip.avi", "mpeg4")])
def test_the_frames_shown_are_those_that_ffmpeg_numbers_so(tmp_path, name, codec):
    ffmpeg(
        "-f", "lavfi", "-i", "testsrc2=s=160x120:d=1", "-c:v", codec, "-pix_fmt", "yuv420p", tmp_path / name
    )
    reference = ffmpeg_frames(tmp_path / name, 160, 120).astype(int)
    stills, fault = decode(FrameRequest(tmp_path / name, "", [17, 3, 24], 160))
    nearest = [np.abs(reference - still.image).mean((1, 2, 3)).argmin() for still in stills.values()]
    assert (list(stills), nearest, fault) == ([3, 17, 24], [3, 17, 24], "")


def test_a_file_that_has_gone_is_a_fault_of_that_video_alone(tmp_path):
    assert decode(FrameRequest(tmp_path / "gone.mp4", "", 4, 160)) == (
        {},
        "the file cannot be opened: No such file or directory",
    )


def test_a_wave_peaks_at_its_frequency_and_noise_lies_at_its_variance():
    wave = np.broadcast_to(128 + 50 * np.sin(np.arange(224) * 2 * np.pi / 8)[:, None], (224, 224, 3))
    frequencies, levels = spectra.radial(wave.astype(np.uint8))
    assert frequencies[levels.argmax()] == 1 / 8
    noise = np.random.default_rng(0).normal(128, 10, (224, 224, 1)).repeat(3, 2).astype(np.uint8)
    assert np.median(spectra.radial(noise)[1]) == pytest.approx(20, abs=0.5)
