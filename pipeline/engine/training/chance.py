"""Telling from its curves that a run has learned nothing. Each gives the evidence, or an empty text."""

import math

CHANCE_LOSS = 0.98  # of the loss of always answering the share of fakes
CHANCE_AUC, RANKING_AUC = 0.55, 0.7


def classifier_at_chance(curves: list[dict[str, float]], fake_share: float) -> str:
    guess = -fake_share * math.log(fake_share) - (1 - fake_share) * math.log(1 - fake_share)
    lowest = min(row["train_loss"] for row in curves)
    # A short run can rank well before its mean loss has moved.
    ranks = any(row.get("val_auc", 0.5) > RANKING_AUC for row in curves)
    if lowest < CHANCE_LOSS * guess or ranks:
        return ""
    return f"its lowest training loss is {lowest:.3f}, and guessing gives {guess:.3f}"


def auc_at_chance(curves: list[dict[str, float]], fake_share: float) -> str:
    """Judge by validation AUC, for a loss with no known chance level: a method's own, or a box loss."""
    best = max((row["val_auc"] for row in curves if "val_auc" in row), default=1)
    return "" if best > CHANCE_AUC else f"its best validation AUC is {best:.3f}, and guessing gives 0.5"
