"""The settings that determine a video's crops. They key the store and are saved with trained weights."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict
from typing import Any

from ..shards.store import CropStore
from ..store.first_keys import crop_codes
from .crop import CropSettings


def crop_recipes(settings: CropSettings) -> list[dict[str, Any]]:
    """Return the settings as JSON, once for each equivalent code key. Detector weights are given by hash."""
    recipe = {
        **asdict(settings.selection),
        "decoder": settings.decoder,
        "detector": settings.detector.name,
        "weights": settings.detector.identity(),
        "margin": settings.margin,
        "all_faces": settings.all_faces,
        "scenes": settings.scenes,
    }
    if settings.cropped is True:  # left out otherwise, so that the keys from before this setting still hold
        recipe["cropped"] = True
    return [recipe | {"code": code} for code in crop_codes()]


def recipe_in_use(
    recipes: Sequence[Any], store_of: Callable[[Any], CropStore], keys_of: Callable[[Any], Iterable[str]]
) -> Any:
    """Of equivalent recipes, return the first, unless some of the videos are stored under another."""
    for recipe in recipes[1:]:
        if (held := store_of(recipe).held()) and not held.isdisjoint(keys_of(recipe)):
            return recipe
    return recipes[0]
