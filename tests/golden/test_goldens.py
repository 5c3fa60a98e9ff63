"""The committed hashes and goldens are those of the present code."""

import pytest

from fakeline.pipeline.core.files import read_json
from fakeline.pipeline.store.steps import STEPS, released
from tests.golden.refresh import GOLDENS, changed_goldens, record_in, to_raise
from tests.support import CHECKOUT


def test_no_hash_is_stale():
    stale = [name for name, step in STEPS.items() if step.hash != released()[name]["hash"]]
    assert not stale, "their code was edited: run `make keys`"


@pytest.mark.slow
def test_every_step_gives_its_golden(shared):
    golden, found = read_json(GOLDENS), record_in(CHECKOUT)
    assert found["steps"].keys() == golden["steps"].keys()
    for step, expected in golden["steps"].items():
        values = found["steps"][step]["values"]
        assert values.keys() == expected["values"].keys()
        for name, text in expected["values"].items():
            assert numbers(values[name]) == pytest.approx(numbers(text), rel=0.03, abs=0.002), (
                f"{step}: {name}"
            )
    if found["machine"] == golden["machine"]:
        assert not changed_goldens(golden, found), "run `make keys`"


def numbers(text):
    return [float(word) for word in text.split()]


@pytest.mark.parametrize(
    ("edited", "changed", "raised"),
    [
        ({"crop", "train", "score"}, set(), set()),
        ({"crop", "degrade"}, {"degrade", "score fmsi"}, {"degrade"}),
        ({"fmsi"}, {"fmsi", "score fmsi"}, {"fmsi"}),
        ({"famdnet", "fmsi"}, {"fmsi", "score fmsi"}, {"fmsi"}),
        ({"train"}, {"yolov9_arc", "score yolov9_arc"}, {"train"}),
        ({"train", "score"}, {"score fmsi"}, {"score"}),
        ({"yolov9_arc"}, {"score yolov9_arc"}, {"score"}),
        (set(), {"crop", "fmsi", "score fmsi"}, set()),
    ],
)
def test_a_version_is_raised_where_an_edit_changed_the_results(edited, changed, raised):
    assert to_raise(edited, changed) == raised
