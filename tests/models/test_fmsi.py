"""Each operator against NumPy's full complex FFT, and the attention against torch's own."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn
from torch.testing import assert_close

from fakeline.models.fmsi.attention import SpatialFrequencyAttention
from fakeline.models.fmsi.spectral import FrequencyMask, HighPass, SpectralConv
from tests.models.support import count, shaken, small

sides = st.integers(4, 17)


def assert_equals(result, expected):
    np.testing.assert_allclose(result.detach(), expected, atol=1e-5)


@pytest.mark.parametrize(("ratio", "side", "bins"), [(0.3, 224, 15_053), (0.75, 224, 37_632), (0.07, 10, 7)])
def test_each_image_loses_its_own_bins_in_the_stated_number(ratio, side, bins):
    keep = FrequencyMask(ratio).draw(torch.zeros(2, 3, side, side))
    assert (keep == 0).sum((1, 2, 3)).tolist() == [bins, bins]
    assert not torch.equal(keep[0], keep[1])


def test_masking_keeps_the_mean_and_hits_its_share_of_the_images():
    images = torch.rand(2000, 3, 8, 8)
    masked = FrequencyMask(0.75, probability=0.2)(images)
    assert_close(masked.mean((2, 3)), images.mean((2, 3)))
    assert (masked != images).any((1, 2, 3)).float().mean() == pytest.approx(0.2, abs=0.03)


@given(sides, sides, st.floats(0.05, 0.95))
def test_masking_equals_zeroing_the_full_spectrum(height, width, ratio):
    mask, images = FrequencyMask(ratio), torch.rand(2, 3, height, width)
    with torch.random.fork_rng(devices=[]):
        keep = mask.draw(images).numpy()
    assert_equals(mask(images), np.fft.ifft2(np.fft.fft2(images.numpy()) * keep).real)


def test_masking_is_for_training_only():
    images = torch.rand(1, 3, 8, 8)
    assert torch.equal(FrequencyMask(0.3).eval()(images), images)


@pytest.mark.parametrize(("dims", "centre"), [((2, 3), np.s_[:, :, 4:12, 4:12]), ((1,), np.s_[:, 4:12])])
def test_high_pass_zeroes_the_central_half(dims, centre):
    x = torch.randn(2, 16, 16, 16)
    spectrum = np.fft.fftshift(np.fft.fftn(x.numpy(), axes=dims), dims)
    spectrum[centre] = 0
    assert_equals(HighPass(16, dims)(x), np.fft.ifftn(np.fft.ifftshift(spectrum, dims), axes=dims).real)


@given(sides, sides)
def test_spectral_convolution_equals_the_round_trip_through_the_fft(height, width):
    block, x = SpectralConv(5), torch.randn(2, 5, height, width)
    spectrum = np.fft.fft2(x.numpy(), norm="ortho")
    real, imaginary = (
        np.einsum("oc,bchw->bohw", layer.weight.detach()[:, :, 0, 0], part)
        for layer, part in [(block.real, spectrum.real), (block.imaginary, spectrum.imag)]
    )
    assert_equals(block(x), np.fft.ifft2(real + 1j * imaginary, norm="ortho").real)


def test_attention_follows_equations_6_to_8():
    block, x, t = shaken(SpatialFrequencyAttention(24, 3)), torch.randn(2, 10, 24), torch.randn(2, 9, 24)

    def attend(layer, query, context):
        reference = nn.MultiheadAttention(24, 3, batch_first=True)
        reference.in_proj_weight.data = torch.cat([layer.query.weight, layer.key_value.weight])
        reference.in_proj_bias.data = torch.cat([layer.query.bias, layer.key_value.bias])
        reference.out_proj = layer.project
        return reference(query, context, context)[0]

    p = x + attend(block.to_frequency, block.spatial_norm(x), block.frequency_norm(t)) / 8
    q = p + attend(block.to_spatial, block.mixed_norm(p), block.spatial_norm(x)) / 8
    assert_close(block(x, t), q + block.mlp(q) / 8)


def test_with_silent_attention_it_is_the_plain_vit():
    model, images = small("fmsi", sfa_blocks=[1, 2]).eval(), torch.rand(2, 3, 96, 96)
    for parameter in model.interactions.parameters():
        nn.init.zeros_(parameter)
    config = model.backbone.pretrained_cfg
    mean, std = (torch.tensor(config[key]).view(3, 1, 1) for key in ("mean", "std"))
    assert_close(model.features(images), model.backbone((images - mean) / std))


def test_only_the_vit_sees_the_masked_image():
    model, images, seen = small("fmsi", mask_probability=1.0), torch.rand(2, 3, 96, 96), {}
    for key, module in [("frequency", model.tokens), ("spatial", model.normalise)]:
        module.register_forward_pre_hook(lambda _, args, key=key: seen.update({key: args[0]}))
    model(images)
    assert torch.equal(seen["frequency"], images)
    assert not torch.allclose(seen["spatial"], images, atol=0.01)


def test_pretrained_parameters_are_the_vits_alone():
    model = small("fmsi")
    added = count(model.tokens) + count(model.interactions) + count(model.classifier)
    assert sum(parameter.numel() for parameter in model.pretrained_parameters()) == count(model) - added
