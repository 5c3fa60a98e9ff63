"""Each hook of a method takes effect in training."""

import zlib
from dataclasses import replace

import cv2
import numpy as np
import pandas as pd
import pytest
import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from fakeline import FAKE, REAL, InputError, Method
from fakeline.pipeline.engine.data.samples import Samples
from fakeline.pipeline.engine.devices.hardware import Hardware
from fakeline.pipeline.engine.inference.predictor import score_frames
from fakeline.pipeline.engine.recipe import Recipe
from fakeline.pipeline.engine.training.trainer import train
from fakeline.pipeline.engine.weights import load_weights
from fakeline.pipeline.faces.choice import DetectorChoice
from fakeline.pipeline.faces.mtcnn import Cascade
from fakeline.pipeline.preprocess.crop import CropSettings
from fakeline.pipeline.preprocess.folder import extract
from fakeline.pipeline.shards.columns import LANDMARKS, TRANSFORMS
from fakeline.pipeline.shards.reader import ShardReader
from fakeline.pipeline.video.selection import Selection
from tests.engine.support import CPU, Tiny
from tests.support import CHECKOUT

RECIPE = {"epochs": 3, "batch_size": 8, "learning_rate": 0.02}


@pytest.fixture(scope="module")
def faces(tmp_path_factory):
    """Real crops, which have landmarks, in another order than their shard's. Every other row is fake."""
    folder, settings = tmp_path_factory.mktemp("faces"), CropSettings(Selection(2), DetectorChoice("mtcnn"))
    index = extract(CHECKOUT / "tests/golden/videos/ffpp/original", folder, settings, 1).index
    rows = index.sample(16, random_state=0).assign(id=index["path"], label=np.arange(16) % 2)
    return Samples(folder, "224", rows)


def run(data, folder, build=Tiny, hardware=CPU, recipe=None, **hooks):
    """Returns the curves."""
    recipe, method = Recipe(**RECIPE | (recipe or {})), Method(network=build, **hooks)
    train(build, recipe, *data, folder, seed=0, about={}, hardware=hardware, method=method)
    return pd.read_csv(folder / "curves.csv")


def trained(folder):
    network = Tiny()
    network.load_state_dict(load_weights(folder / "weights.safetensors")[0])
    return network


def redden(image):
    return cv2.add(image, (100, 0, 0))


def redden_half(face, random):
    return (redden(face.image), FAKE) if random.random() < 0.5 else (face.image, REAL)


def two_terms(network, images, labels):
    logits = network(images)
    return {"labels": binary_cross_entropy_with_logits(logits, labels), "size": 0.01 * logits.square().mean()}


@pytest.mark.parametrize("view", ["224", "320"])
def test_a_transform_sees_each_crop_with_its_label_and_its_landmarks(faces, tmp_path, view):
    faces, seen = replace(faces, view=view), {}

    def look(face, random):
        seen[zlib.crc32(face.image.tobytes())] = face
        return face.image, face.label

    run((faces, faces), tmp_path, recipe={"epochs": 1}, transform=look)
    assert len(seen) == len(faces)
    reader, finder = ShardReader(faces.folder, view), Cascade()
    for _, row in faces.rows.iterrows():
        face = seen[zlib.crc32(reader.read(row["shard"], row["row"]).tobytes())]
        assert face.label == row["label"]
        points, matrix = (row[list(names)].to_numpy(float) for names in (LANDMARKS, TRANSFORMS[int(view)]))
        expected = cv2.transform(points.reshape(5, 1, 2), matrix.reshape(2, 3))[:, 0]
        np.testing.assert_allclose(face.landmarks, expected, atol=0.01)
    for face in list(seen.values())[:4]:
        found = finder.detect(face.image, landmarks=True)[2][0]
        assert np.abs(face.landmarks - found).max() < 0.05 * int(view)


def test_a_real_only_method_learns_from_the_images_and_labels_that_its_transform_makes(faces, tmp_path):
    real = replace(faces, rows=faces.rows.assign(label=REAL))
    with pytest.raises(InputError, match=r"training set .* 16 real and 0 fake"):
        run((real, faces), tmp_path, transform=redden_half)
    with pytest.raises(InputError, match=r"validation set .* 16 real and 0 fake"):
        run((real, real), tmp_path, transform=redden_half, real_only=True)
    recipe = {"epochs": 1, "images_per_epoch": 320, "batch_norm_momentum": 0.3}
    run((real, faces), tmp_path, recipe=recipe, transform=redden_half, real_only=True)
    plain, red = (score_frames(trained(tmp_path), replace(real, change=c), CPU) for c in (None, redden))
    assert plain.max() < 0.5 < red.min()


def test_a_transform_draws_afresh_for_each_sample_and_leaves_validation_alone(faces, tmp_path):
    draws = []

    def draw(face, random):
        draws.append(random.random())
        return face.image, face.label

    assert run((faces, faces), tmp_path / "with", transform=draw).equals(run((faces, faces), tmp_path / "no"))
    assert len(set(draws)) == len(draws) == 3 * len(faces)


@pytest.mark.parametrize(
    "transform",
    [
        lambda face, _: face.image,
        lambda face, _: (face.image / 255, 1),
        lambda face, _: (face.image[1:], 1),
        lambda face, _: (face.image, 2),
        lambda face, _: (face.image, None),
    ],
)
def test_a_transform_that_returns_something_else_is_refused(faces, tmp_path, transform):
    with pytest.raises(
        InputError, match=r"`transform` must return a uint8 \(224, 224, 3\) image and a label"
    ):
        run((faces, faces), tmp_path, transform=transform)


def test_the_images_and_labels_of_augment_are_trained_on(data, tmp_path):
    def area(name, augment):
        return run(data, tmp_path / name, augment=augment)["val_auc"].iloc[-1]

    assert area("same", lambda images, labels: (images, labels)) > 0.95
    assert area("labels", lambda images, labels: (images, 1 - labels)) < 0.05
    # Each image takes its neighbour's place, and keeps its own label only if that moves too.
    assert area("both", lambda images, labels: (images.roll(1, 0), labels.roll(1, 0))) > 0.95


def test_a_loss_replaces_the_usual_one(data, tmp_path):
    def backwards(network, images, labels):
        return binary_cross_entropy_with_logits(-network(images), labels)

    curves = run(data, tmp_path, loss=backwards)
    assert curves["val_auc"].iloc[-1] < 0.05
    assert list(curves.filter(like="train_")) == ["train_loss"]


def test_named_terms_are_summed_and_each_is_a_curve(data, tmp_path):
    def loss(network, images, labels):
        return {"fakes": labels.mean(), "bias": (network.head[1].bias - 5).square()}

    curves = run(data, tmp_path, hardware=Hardware(device="cpu", max_batch=3), loss=loss)
    assert list(curves.filter(like="train_")) == ["train_loss", "train_fakes", "train_bias"]
    np.testing.assert_allclose(curves["train_fakes"], 1 / 3, rtol=1e-5)
    np.testing.assert_allclose(curves["train_loss"], curves["train_fakes"] + curves["train_bias"], rtol=1e-5)
    assert (curves["train_bias"].diff().dropna() < 0).all()


@pytest.mark.parametrize(
    ("terms", "message"),
    [
        (lambda logits: logits, "must return a scalar tensor"),
        (lambda logits: 0.5, "must return a scalar tensor"),
        (lambda logits: {}, "must return a scalar tensor"),
        (lambda logits: {"loss": logits.sum(), "mean": logits.mean()}, "none named loss"),
        (lambda logits: {"sum": logits.sum(), f"{logits[0]}": logits[0]}, "the same terms at every step"),
    ],
)
def test_a_loss_that_returns_something_else_is_refused(data, tmp_path, terms, message):
    with pytest.raises(InputError, match=message):
        run(data, tmp_path, loss=lambda network, images, labels: terms(network(images)))


@pytest.mark.parametrize(
    "recipe", [{}, {"optimiser": "adamw", "weight_decay": 0.1, "ema_decay": 0.9}], ids=str
)
def test_only_the_trainable_parameters_change(data, tmp_path, recipe):
    start = {}

    def head(network):
        start.update({name: parameter.detach().clone() for name, parameter in network.named_parameters()})
        return network.head.parameters()

    run(data, tmp_path, recipe=recipe, trainable=head)
    changed = {name for name, x in trained(tmp_path).named_parameters() if not torch.equal(x, start[name])}
    assert changed == {"head.1.weight", "head.1.bias"}


@pytest.mark.parametrize("trainable", [lambda _: [], lambda _: Tiny().parameters(), Tiny.named_parameters])
def test_trainable_must_name_parameters_of_the_network(data, tmp_path, trainable):
    with pytest.raises(InputError, match="`trainable` must return some of its network's parameters"):
        run(data, tmp_path, trainable=trainable)


@pytest.mark.parametrize("stop", ["within an epoch", "in the last validation"])
def test_a_resumed_run_with_every_hook_equals_an_uninterrupted_one(faces, tmp_path, capsys, stop):
    hooks = {
        "transform": redden_half,
        "augment": lambda images, labels: (images * torch.rand(len(images), 1, 1, 1), labels),
        "trainable": lambda network: network.features.parameters(),
        "recipe": {"epochs": 2, "batch_size": 4, "jpeg_probability": 0.5},
    }
    steps = []

    def loss(network, images, labels):
        steps.append(None)
        return two_terms(network, images, labels)

    class Stopping(Tiny):
        def forward(self, images):
            if len(steps) == first + 7 if stop == "within an epoch" else last_validation(self):
                raise KeyboardInterrupt
            return super().forward(images)

    def last_validation(network):
        return len(steps) == 2 * first and not network.training

    run((faces, faces), tmp_path / "whole", loss=loss, **hooks)
    first = len(steps)
    eager = Hardware(device="cpu", checkpoint_seconds=0, workers=3)
    with pytest.raises(KeyboardInterrupt):
        run((faces, faces), tmp_path / "resumed", Stopping, eager, loss=loss, **hooks)
    run((faces, faces), tmp_path / "resumed", loss=loss, **hooks)
    assert "continuing from step" in capsys.readouterr().err
    for name in ("weights.safetensors", "curves.csv"):
        assert (tmp_path / "resumed" / name).read_bytes() == (tmp_path / "whole" / name).read_bytes()
