"""How each row of the ablation tables starts, at full size and on its default pretrained weights."""

from copy import deepcopy
from fnmatch import fnmatch

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional
from torch.overrides import TorchFunctionMode

from fakeline import models
from fakeline.pipeline.demo.portraits import COLLINS, HOPPER, load_portrait
from fakeline.pipeline.faces.alignment import fit_similarity, template
from fakeline.pipeline.protocols import famdnet, fmsi
from fakeline.pipeline.video.picture import Picture

pytestmark = pytest.mark.slow

RESOLUTION = 2**-8  # of bfloat16: a module that changes the features by less is lost in rounding
SURVIVAL = 0.8  # correlation with the plain backbone's features
ROWS = [
    *(("famdnet", row["options"]) for _, row in famdnet.ABLATIONS),
    *(("famdnet", {"n_filters": count}) for count in (2, 6, 8)),
    *(("fmsi", row["options"]) for _, row in fmsi.ABLATIONS),
    *(("fmsi", {"mask_ratio": ratio}) for ratio in (0.15, 0.45, 0.6, 0.75)),
    ("spectranet", {}),
    ("spectranet", {"fourier": True}),
    ("spectranet", {"fourier": True, "backbone": "efficientnet_b4.ra2_in1k"}),
    *((name, {"input_size": 320}) for name in ("yolov9", "yolov9_akconv", "yolov9_arc")),
]
NEW_MODULES = {
    "famdnet": [
        f"stacks.?.{part}"
        for part in (
            *("rgb.qkv", "rgb.feed_forward", "frequency", "frequency.mixture", "fusion.merge"),
            *("fusion.rgb_attention", "fusion.frequency_attention", "fusion.gate"),
            *("fusion.rgb_summary", "fusion.frequency_summary"),
        )
    ],
    "fmsi": ["tokens.encoder", *(f"interactions.*.{part}" for part in ("to_frequency", "to_spatial", "mlp"))],
    "spectranet": ["fourier"],
    "yolov9": ["*.links.?.1", "backbone.stages.3.2"],  # AKConv or the convolution in its place, and CBAM
}


class Saturation(TorchFunctionMode):
    """For each softmax, attention and sigmoid, the share of its outputs that are all but decided."""

    def __init__(self):
        super().__init__()
        self.shares = []

    def __torch_function__(self, function, types, args=(), kwargs=None):
        result, name = function(*args, **kwargs or {}), function.__name__
        if name == "softmax":
            self.shares.append((result.amax(args[1]) > 0.9).float().mean().item())
        elif name == "scaled_dot_product_attention":
            weights = (args[0] @ args[1].mT / args[0].shape[-1] ** 0.5).softmax(-1)
            self.shares.append((weights.amax(-1) > 0.9).float().mean().item())
        elif name == "sigmoid":
            self.shares.append(((result - 0.5).abs() > 0.49).float().mean().item())
        return result


class Start:
    """A network as training finds it, but without dropout and with the backbone's own statistics."""

    def __init__(self, name, options):
        self.kind, self.boxes = name.partition("_")[0], models.view(name) == "scene"
        try:
            self.network = models.create(name, not self.boxes, **options).train().requires_grad_(False)
        except models.WeightsError as error:
            if name != "spectranet":
                raise
            pytest.skip(f"needs B6's weights: {error}")
        if not self.boxes:
            self.network.backbone.eval()
            self.network.classifier.eval()
        self.images = faces(self.network.input_size)
        self.usual = self.features()

    def features(self):
        """What the last layer reads."""
        last, seen = self.network.head if self.boxes else self.network.classifier, []
        torch.manual_seed(0)
        with last.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0])):
            self.logits = self.network(self.images)
        return seen[0][-1] if self.boxes else seen[0]

    def saturated(self):
        """The shares of the softmaxes and sigmoids in what the detector adds to its backbone."""
        watch, network = Saturation(), self.network
        added = (
            [network.backbone, network.neck]
            if self.boxes
            else [
                module
                for name, child in network.named_children()
                if name != "backbone"
                for module in (child.values() if isinstance(child, nn.ModuleDict) else [child])
            ]
        )
        hooks = [module.register_forward_pre_hook(lambda *_: watch.__enter__() and None) for module in added]
        hooks += [
            module.register_forward_hook(lambda *_: watch.__exit__(None, None, None)) for module in added
        ]
        self.features()
        for hook in hooks:
            hook.remove()
        return watch.shares

    def effects(self):
        """By kind of new module, how far the features move when its weights are shuffled."""
        found = {}
        for pattern in NEW_MODULES[self.kind]:
            matching = [module for name, module in self.network.named_modules() if fnmatch(name, pattern)]
            if parameters := [p for module in matching for p in module.parameters()]:
                before = deepcopy(parameters)
                for p in parameters:
                    p.copy_(p.flatten()[torch.randperm(p.numel())].view_as(p))
                found[pattern] = ((self.features() - self.usual).norm() / self.usual.norm()).item()
                torch._foreach_copy_(parameters, before)
        return found

    def survival(self):
        """Against the plain backbone on the same pixels, which FMSI may have masked."""
        pixels = []
        with self.network.normalise.register_forward_pre_hook(lambda _, inputs: pixels.append(inputs[0])):
            self.features()
        plain = self.network.backbone(self.network.normalise(pixels[0]))
        return np.corrcoef(plain.flatten(), self.usual[:, : plain.shape[1]].flatten())[0, 1]


def faces(side):
    crops = []
    for portrait in map(load_portrait, (COLLINS, HOPPER)):
        matrix = fit_similarity(portrait.landmarks, template(side, 1.3))
        crops.append(Picture.from_rgb(portrait.image.astype(np.uint8)).warp(matrix, (side, side)))
    return torch.from_numpy(np.stack(crops)).permute(0, 3, 1, 2) / 255


@pytest.mark.parametrize(("name", "options"), ROWS, ids=str)
def test_no_new_module_is_saturated_or_inert_and_the_pretrained_features_survive(name, options):
    start = Start(name, options)
    effects = start.effects()
    assert max(start.saturated(), default=0) < 0.05
    assert {pattern: effect for pattern, effect in effects.items() if effect < RESOLUTION} == {}
    assert effects or not options.get("sfa", options.get("fourier", name != "spectranet"))
    if not start.boxes:
        assert start.survival() > SURVIVAL
        assert functional.softplus(start.logits.abs()).max() < 3  # the first loss, were the answer wrong


def test_these_measures_find_the_faults_of_the_unscaled_wiring():
    fused, joined = (Start("famdnet", {"scaled": False, "fusion": fusion}) for fusion in (True, False))
    assert max(fused.saturated()) > 0.5
    assert fused.effects()["stacks.?.fusion.gate"] < RESOLUTION
    assert joined.survival() < 0.3
