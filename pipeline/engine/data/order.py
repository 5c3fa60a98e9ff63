"""Which rows each step trains on. The order depends only on the seed and the epoch."""

import numpy as np

from ..recipe import Recipe


def epoch_order(labels: np.ndarray, recipe: Recipe, seed: int, epoch: int) -> np.ndarray:
    """Return an epoch's row positions, steps × images per step. Repeated rows fill up the last step."""
    random = np.random.default_rng([seed, epoch])
    count = recipe.steps_per_epoch(len(labels)) * recipe.images_per_step
    pools = (
        [np.flatnonzero(labels == label) for label in (0, 1)] if recipe.balanced else [np.arange(len(labels))]
    )
    drawn = [_draw(pool, count // len(pools), random) for pool in pools]
    return np.stack(drawn, axis=1).reshape(-1, recipe.images_per_step)


def _draw(pool: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    """Draw `count` rows from `pool`, repeating none until all have been drawn."""
    return np.concatenate([random.permutation(pool) for _ in range(0, count, len(pool))])[:count]
