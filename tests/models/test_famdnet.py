"""Each block against its equations, written out one image, head and patch at a time."""

import math
from itertools import product

import numpy as np
import pytest
import torch
from torch.nn import functional
from torch.testing import assert_close

from fakeline.models.famdnet.attention import CrossCovarianceAttention, LinearAngularAttention
from fakeline.models.famdnet.frequency import DynamicFilter
from fakeline.models.famdnet.fusion import AttentionFusion
from fakeline.models.famdnet.layers import SimAM
from fakeline.models.famdnet.multiscale import MultiscaleAttention
from fakeline.models.famdnet.network import Stack
from tests.models.support import count, shaken, shapes_only

CLOSE = {"rtol": 1e-4, "atol": 1e-4}


@pytest.fixture(autouse=True)
def without_gradients():
    with torch.no_grad():
        yield


@pytest.fixture
def x():
    return torch.randn(2, 32, 16, 16)


def heads(block, tokens):
    """For each of 8 heads, its N×4 q, k and v."""
    q, k, v = (tokens @ block.qkv.weight.T).split(32, 1)
    return zip(q.split(4, 1), k.split(4, 1), v.split(4, 1), strict=True)


def test_parts_have_the_sizes_that_table_5_implies():
    stacks = shapes_only("famdnet").stacks
    rgb, frequency, fusion = stacks[0].children()
    parts = [rgb, frequency, fusion.rgb_attention, fusion.frequency_attention, stacks]
    assert [count(part) for part in parts] == [31_104, 32_644 + 18_624, 4_200, 4_136, 4 * 95_025]


def test_multiscale_attention(x):
    block = shaken(MultiscaleAttention(32)).eval()
    q, k, v = block.qkv(x).split(32, 1)
    attended = torch.zeros_like(x)
    for image, (head, p) in product(range(2), enumerate([16, 8, 4, 2])):
        patches = [
            np.s_[image, 8 * head : 8 * head + 8, top : top + p, left : left + p]
            for top, left in product(range(0, 16, p), repeat=2)
        ]
        for patch in patches:
            logits = torch.stack([(q[patch] * k[other]).sum() for other in patches]) / math.sqrt(8 * p * p)
            attended[patch] = sum(w * v[other] for w, other in zip(logits.softmax(0), patches, strict=True))
    y = x + block.merge(attended)
    assert_close(block(x), y + block.feed_forward(y), **CLOSE)


def test_dynamic_filter(x):
    block = shaken(DynamicFilter(32, 16, n_filters=3), std=0.3).eval()
    first, mixture_star, second, _ = block.mixture
    expand, expand_star = block.expand
    bases = torch.view_as_complex(block.bases).view(3, 16, 9).numpy()

    def star(layer, z):
        return layer.scale * z.clamp(min=0) ** 2 + layer.bias

    filtered = torch.zeros(2, 64, 16, 16)
    for image in range(2):
        logits = (second.weight @ star(mixture_star, first.weight @ x[image].mean((1, 2)))).view(3, 64)
        for channel, plane in enumerate(star(expand_star, expand(x[image]))):
            kernel = sum(
                float(w) * base for w, base in zip(logits[:, channel].softmax(0), bases, strict=True)
            )
            filtered[image, channel] = torch.from_numpy(np.fft.irfft2(np.fft.rfft2(plane.numpy()) * kernel))
    assert_close(block(x), x + block.feed_forward(block.reduce(filtered)), rtol=1e-3, atol=1e-3)


def test_linear_angular_attention_equals_the_quadratic_form():
    block, tokens = shaken(LinearAngularAttention(32)), torch.randn(2, 30, 32)
    for image, result in zip(tokens, block(tokens), strict=True):
        outputs = []
        for kernel, (q, k, v) in zip(block.kernels, heads(block, image), strict=True):
            o = v / 2 + functional.cosine_similarity(q[:, None], k[None], dim=2) @ v / math.pi
            padded = functional.pad(v, (0, 0, 4, 4))
            outputs.append(
                o / o.norm(dim=1, keepdim=True) + sum(kernel[i] * padded[i : i + 30] for i in range(9))
            )
        assert_close(result, block.project(torch.cat(outputs, 1)), **CLOSE)


def test_cross_covariance_attention():
    block, tokens = shaken(CrossCovarianceAttention(32), std=0.5), torch.randn(2, 30, 32)
    for image, result in zip(tokens, block(tokens), strict=True):
        outputs = [
            (temperature * (q / q.norm(dim=0)).T @ (k / k.norm(dim=0))).softmax(1) @ v.T
            for temperature, (q, k, v) in zip(block.temperature, heads(block, image), strict=True)
        ]
        assert_close(result, block.project(torch.cat(outputs).T), **CLOSE)


def test_fusion(x):
    block, frequency = shaken(AttentionFusion(32), std=0.3), torch.randn_like(x)

    def gate(stream):
        planes = torch.stack([stream.mean(0), stream.max(0).values]).view(2, 16, 16)
        planes = (planes - planes.mean((1, 2), keepdim=True)) / planes.std((1, 2), correction=0, keepdim=True)
        first, _, second = block.gate
        weights = 256 * second(first(planes).relu()).flatten().softmax(0)
        return 2 * weights / (1 + weights)

    def summary(layers, stream):
        sums = layers.of_mean(stream.mean(1)) + layers.of_max(stream.max(1).values)
        return 0.7 * (sums - sums.mean()) / sums.std(correction=0)

    for r, f, result in zip(x.flatten(2), frequency.flatten(2), block(x, frequency).flatten(2), strict=True):
        a, b = block.rgb_attention(r.T[None])[0].T, block.frequency_attention(f.T[None])[0].T
        m = torch.outer(summary(block.rgb_summary, a), summary(block.frequency_summary, b))
        expected = a * (1 + gate(m.softmax(1) @ a)) + b * (1 + gate(m.T.softmax(1) @ b)) + r
        assert_close(result, expected, rtol=1e-3, atol=1e-3)


def test_simam_by_hand():
    # The mean is 1, so e is 1, 1, 1 and 9, and their sum over HW − 1 is 4.
    result = SimAM()(torch.tensor([[[[2.0, 2.0], [2.0, -2.0]]]]))
    usual, odd = (1 / (1 + math.exp(-e / 16.0004 - 0.5)) for e in (1, 9))
    assert result.flatten().tolist() == pytest.approx([2 * usual] * 3 + [-2 * odd])


def test_ablations_rewire_the_stack(x):
    def stack(streams, fusion=True):
        return Stack(32, 16, 4, streams, fusion).eval()

    full, rgb, frequency, joined = stack("both"), stack("rgb"), stack("frequency"), stack("both", False)
    assert_close(full.refine(x), full.fusion(full.rgb(x), full.frequency(full.rgb(x))))
    assert_close(rgb.refine(x), rgb.rgb(x))
    assert_close(frequency.refine(x), frequency.frequency(x))
    r = joined.rgb(x)
    assert_close(joined.refine(x), r + joined.fusion.merge(torch.cat([r, joined.frequency(r)], 1)))


def test_a_stack_adds_a_tenth_of_its_change_at_the_trunks_scale(x):
    stack, x = Stack(32, 16, 4, "both", True).eval(), functional.layer_norm(x, x.shape[1:])
    assert_close(stack(24 * x + 3), 24 * x + 3 + 2.4 * (stack.refine(x) - x), rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize(("scaled", "matters"), [(True, True), (False, False)])
def test_the_gate_matters_in_bfloat16(scaled, matters):
    block, streams = AttentionFusion(32, scaled), torch.randn(2, 1, 32, 80, 80).bfloat16()
    with torch.autocast("cpu", torch.bfloat16, cache_enabled=False):
        gated = block(*streams)
        block.gate[2].weight.zero_()
        assert ((gated != block(*streams)).float().mean() > 0.5) == matters


@pytest.mark.parametrize("level", [0.0, 200.0])
def test_attentions_stay_finite_in_float16_on_flat_maps(level):
    tokens = torch.full((1, 6400, 32), level)  # equal tokens make the sums over them largest
    with torch.autocast("cpu", torch.float16):
        assert LinearAngularAttention(32)(tokens).isfinite().all()
        assert CrossCovarianceAttention(32)(tokens).isfinite().all()
