import math

import pytest
import torch

from fakeline.models.common.inputs import resize
from fakeline.models.spectranet.fourier import amplitude_and_phase


def test_a_wave_shows_its_amplitude_and_phase_beside_the_centre():
    # An orthonormal FFT of 16×16 pixels gives a constant c as 16c, and a cosine of height a as 8a twice.
    wave = 0.5 + 0.25 * torch.cos(2 * math.pi * 3 * torch.arange(16) / 16 + math.pi / 4)
    maps = amplitude_and_phase(wave.expand(1, 3, 16, 16))[0]
    expected = torch.zeros(3, 16, 16)
    expected[:, 8, 8], expected[:, 8, [5, 11]] = math.log(1 + 8), math.log(1 + 2)
    torch.testing.assert_close(maps[:3], expected)
    assert maps[3:, 8, [5, 11]].flatten().tolist() == pytest.approx([-0.25, 0.25] * 3, abs=1e-5)


def test_shrinking_does_not_turn_fine_stripes_into_false_frequencies():
    stripes = (torch.arange(288) % 2).float().expand(1, 3, 288, 288)
    assert (resize(stripes, 96) - 0.5).abs().max() < 0.1  # without antialiasing it is 0.5
