import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError
from torch.optim import lr_scheduler

from fakeline.pipeline.engine.data.order import epoch_order
from fakeline.pipeline.engine.recipe import Recipe
from fakeline.pipeline.engine.training.schedule import learning_rate
from fakeline.pipeline.protocols.papers import PAPERS
from tests.engine.support import shipped_recipe


def changed(protocol, **changes):
    return Recipe(**shipped_recipe(protocol, "paper").model_dump() | changes)


def test_profiles_have_the_papers_values_and_the_quick_lengths():
    stated = [
        (r.epochs, r.batch_size, r.learning_rate) for r in (shipped_recipe(name, "paper") for name in PAPERS)
    ]
    assert stated == [(30, 8, 1e-4), (60, 32, 5e-4), (120, 16, 0.01), (30, 256, 5e-4)]
    assert [shipped_recipe(name, "quick").epochs for name in PAPERS] == [5, 10, 20, 10]
    for name in PAPERS:
        assert Recipe.model_validate_json(shipped_recipe(name, "demo").model_dump_json()) == shipped_recipe(
            name, "demo"
        )


@pytest.mark.parametrize(
    "change",
    [
        {"epochs": 0},
        {"epoch": 3},
        {"learning_rate": np.inf},
        {"batch_size": 7},
        {"rate_factor": 0},
        {"jpeg_min_quality": 90},
    ],
    ids=str,
)
def test_impossible_recipes_are_refused(change):
    with pytest.raises(ValidationError, match=next(iter(change))):
        changed("spectranet", **change)


@pytest.mark.parametrize(
    ("protocol", "torchs"),
    [
        ("famdnet", lambda o: lr_scheduler.StepLR(o, 5, 0.1)),
        ("fmsi", lambda o: lr_scheduler.CosineAnnealingLR(o, 60)),
        ("yolov9_arc", lambda o: lr_scheduler.LinearLR(o, 1, 0.01, 120)),
        ("spectranet", lambda o: lr_scheduler.ReduceLROnPlateau(o, factor=0.5, patience=3)),
    ],
)
def test_epochs_start_at_the_rates_of_torchs_schedulers(protocol, torchs):
    ours = changed(protocol, warmup_share=0)
    optimiser = torch.optim.SGD([torch.zeros(1)], ours.learning_rate)
    scheduler, losses = torchs(optimiser), list(np.random.default_rng(0).random(ours.epochs))
    for epoch, loss in enumerate(losses):
        rate = learning_rate(ours, 7 * epoch, 7 * ours.epochs, losses[:epoch])
        assert rate == pytest.approx(optimiser.param_groups[0]["lr"], rel=1e-6, abs=0)
        optimiser.step()
        scheduler.step(*[loss] * (protocol == "spectranet"))
    assert rate < ours.learning_rate / 4


def test_warm_up_rises_over_its_share():
    ours = changed("fmsi", schedule="constant", learning_rate=1)
    assert [learning_rate(ours, step, 240, []) for step in range(6)] == [0.25, 0.5, 0.75, 1, 1, 1]


@given(st.integers(1, 60), st.integers(1, 9), st.integers(0, 99))
def test_an_epoch_has_full_steps_and_every_row(rows, batch_size, seed):
    order = epoch_order(np.zeros(rows), changed("famdnet", batch_size=batch_size), seed, 0)
    counts = np.bincount(order.flat, minlength=rows)
    assert order.shape[1] == batch_size > order.size - rows >= 0
    assert 1 <= counts.min() >= counts.max() - 1


def test_spectranet_draws_100_batches_that_stay_balanced_when_split():
    labels = (np.arange(100_000) % 6 > 0).astype(int)
    first, second, other = (
        epoch_order(labels, shipped_recipe("spectranet", "paper"), *key) for key in ((0, 0), (0, 1), (1, 0))
    )
    assert first.shape == (100, 256)
    assert len(np.unique(first)) == 25_600
    assert (labels[first].reshape(-1, 2).sum(1) == 1).all()
    assert np.mean(first == second) < 0.01 > np.mean(first == other)


@pytest.mark.parametrize("protocol", PAPERS)
def test_quick_spends_most_of_its_steps_near_its_full_rate(protocol):
    quick = shipped_recipe(protocol, "quick")
    shares = [learning_rate(quick, step, 1000, []) / quick.learning_rate for step in range(1000)]
    assert np.mean(shares) > 0.45
    assert np.mean(np.less(shares, 0.01)) < 0.1


def test_only_efficientnets_take_the_rate_that_b4_needs():
    rows = ("famdnet", "efficientnet_b4", "legacy_xception", "vit_base_patch16_224")
    assert [shipped_recipe("famdnet", "quick", row).learning_rate for row in rows] == [1e-3, 1e-3, 1e-4, 1e-4]
