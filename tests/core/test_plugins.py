"""Loading plug-ins, and what is said about their mistakes."""

import shutil

import numpy as np
import pytest

from fakeline import InputError
from fakeline.pipeline.engine.methods import create_network, find_method
from fakeline.pipeline.preprocess.degradations.kinds import degrader
from tests.plugins import inside, with_plugins
from tests.support import CHECKOUT

NETWORK = """\
import fakeline
from torch import nn

class Network(nn.Module):
    def forward(self, images):
        return images.mean((1, 2, 3))
"""
METHOD = "\nMETHOD = fakeline.Method(network=Network)\n"


@pytest.fixture
def plugin(tmp_path):
    """Writes plugins/NAME.py in the current workspace."""
    with inside(with_plugins(tmp_path)):
        yield lambda text, name="mine": with_plugins(tmp_path, **{name: text})


def refusal(work, *arguments):
    with pytest.raises(InputError) as error:
        work(*arguments)
    return str(error.value)


def test_a_plugin_replaces_the_built_in_of_its_name_and_no_other_is_imported(plugin):
    plugin("raise SystemExit", "unused")
    plugin(NETWORK + METHOD, "famdnet")
    assert type(create_network("famdnet")).__module__ == "plugins.famdnet"


def test_a_folder_is_a_plugin_too(plugin, tmp_path):
    (tmp_path / "plugins/mine").mkdir()
    plugin(NETWORK, "mine/layers")
    plugin("import fakeline\nfrom .layers import Network" + METHOD, "mine/__init__")
    assert type(create_network("mine")).__module__ == "plugins.mine.layers"


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("def broken(:", "SyntaxError: invalid syntax"),
        ("  width = 1", "IndentationError: unindent does not match"),
        ("import absent_library", "ModuleNotFoundError: No module named 'absent_library'"),
        ("fakeline.Method(network=Network, los=None)", "TypeError: "),
        ("fakeline.Method(network=Network, view=256)", "`view` is 256. Choose one of 320, 224, scene."),
    ],
)
def test_an_error_names_the_file_and_the_line(plugin, line, said):
    plugin(NETWORK + line + METHOD)
    assert refusal(find_method, "mine").startswith(f"plugins/mine.py, line 7: {said}")


def test_a_syntax_error_in_an_imported_file_names_that_file(plugin):
    plugin(NETWORK + "def broken(:", "_layers")
    plugin("import fakeline\nfrom ._layers import Network" + METHOD)
    assert refusal(find_method, "mine").startswith("plugins/_layers.py, line 7: SyntaxError")


def test_a_file_without_its_declaration_is_told_the_line_that_it_needs(plugin):
    plugin(NETWORK)
    assert "needs the line `METHOD = fakeline.Method(...)`" in refusal(find_method, "mine")


@pytest.mark.parametrize(
    ("name", "definition"),
    [
        ("transform", "def transform(face, random): return face.image, 0"),
        ("augment", "def augment(images, labels): return images, labels"),
        ("augment", "    def augment(self, images, labels): return images, labels"),
        ("loss", "def loss(network, images, labels): return network(images).mean()"),
        ("loss", "def loss(network, images, labels):\n    loss = network(images).mean()\n    return loss"),
        ("trainable", "def trainable(network): return network.parameters()"),
        ("RECIPE", "RECIPE = {'epochs': 1}"),
        ("RECIPE", "RECIPE: dict = {'epochs': 1}"),
        ("real_only", "real_only = True"),
    ],
)
def test_a_hook_that_is_defined_and_not_given_would_be_ignored(plugin, name, definition):
    plugin(NETWORK + definition + METHOD)
    for _ in range(2):  # it is not left loaded
        assert refusal(find_method, "mine") == (
            f"plugins/mine.py defines `{name}`, which would be ignored. "
            f"Give it to METHOD as `{name.lower()}={name}`, or remove it."
        )


def test_a_hook_that_is_given_or_that_another_calls_is_accepted(plugin):
    plugin(
        NETWORK + "def augment(images): return images\n"
        "def loss(network, images, labels): return network(augment(images)).mean()\n"
        "METHOD = fakeline.Method(network=Network, loss=loss)"
    )
    assert find_method("mine").loss.__name__ == "loss"


@pytest.mark.parametrize(
    ("members", "fields", "said"),
    [
        *(
            ("", f"view='scene', {hook}=print", f"`{hook}` would be ignored: it is for classifiers")
            for hook in ("transform", "augment", "loss", "real_only")
        ),
        ("", "real_only=True", "needs a transform, augment or loss to learn from"),
        ("", "reduced_recipes={'paper': {}}", "`reduced_recipes` names paper"),
        ("    def loss(self): ...", "", "which would be ignored. Give METHOD `loss=Network.loss`"),
        ("    def detect(self): ...", "", 'Give METHOD view="scene"'),
        ("    def loss(self): ...", "view='scene'", "needs the method `detect`"),
        ("    def detect(self): ...", "view='scene'", "needs the method `loss`"),
        ("Network = lambda: {}", "", "must build a torch.nn.Module, not dict"),
    ],
)
def test_a_method_that_contradicts_itself_is_refused(plugin, members, fields, said):
    plugin(f"{NETWORK}{members}\nMETHOD = fakeline.Method(network=Network, {fields})")
    message = refusal(create_network, "mine")
    assert message.startswith("plugins/mine.py")
    assert said in message


def test_an_experiment_does_not_fall_back_on_the_built_in_that_a_plugin_replaces(
    plugin, tmp_path, monkeypatch
):
    monkeypatch.setenv("DVC_ROOT", str(with_plugins(tmp_path / "original", famdnet=NETWORK + METHOD)))
    assert refusal(find_method, "famdnet") == "plugins/famdnet.py is missing from this experiment."


def degradation(body):
    return (
        f"import fakeline\ndef degrade(image, amount, random):\n    {body}\n"
        "DEGRADATION = fakeline.Degradation(degrade, 'levels', 0, 9)"
    )


IMAGE = np.arange(6 * 14 * 3, dtype=np.uint8).reshape(6, 14, 3)


def test_a_plugin_degradation_is_applied_within_its_scale(plugin):
    shutil.copy(CHECKOUT / "docs/examples/posterise.py", "plugins")
    assert np.array_equal(degrader("posterise", 3)(IMAGE, 0), IMAGE - IMAGE % 8)
    assert "(bits lost) must be from 0 to 7, not 8" in refusal(degrader, "posterise", 8)


def test_a_plugin_degradation_follows_the_seed_and_cannot_change_the_original(plugin):
    plugin(degradation("random.shuffle(image); return image"))
    image, degrade = IMAGE.copy(), degrader("mine", 1)
    assert np.array_equal(degrade(image, 1), degrade(image, 1))
    assert not np.array_equal(degrade(image, 1), degrade(image, 2))
    assert np.array_equal(image, IMAGE)


@pytest.mark.parametrize(
    ("result", "found"),
    [("image / 2", "float64 (6, 14, 3)"), ("image[1:]", "uint8 (5, 14, 3)"), ("", "NoneType")],
)
def test_a_degradation_must_return_such_an_image_as_it_was_given(plugin, result, found):
    plugin(degradation(f"return {result}"))
    said = refusal(degrader("mine", 1), IMAGE, 0)
    assert said == f"plugins/mine.py: `degrade` must return uint8 (6, 14, 3), not {found}."
