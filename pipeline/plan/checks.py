"""Mistakes in params.yaml that show only once the plug-ins and the tables are known."""

from collections.abc import Collection

from fakeline import models

from ..core.errors import InputError
from ..core.notes import suggest
from ..core.plugins import plugin_names
from ..core.section import Section
from ..datasets.registry import BUILT_IN, FURTHER
from ..preprocess.degradations.kinds import VIDEO_CODEC, check_amount
from ..protocols.papers import PAPERS
from .settings import Settings


def check_variants(settings: Settings) -> None:
    for name, variant in settings.variants.items():
        try:
            if variant.kind != VIDEO_CODEC:
                check_amount(variant.kind, variant.amount)
            elif variant.amount not in range(52):
                raise InputError(f"The amount of {VIDEO_CODEC} is its CRF, a whole number from 0 to 51.")
        except InputError as error:
            raise InputError(f"params.yaml: variants.{name}: {error}") from None


def check_section_names(settings: Settings, used_models: Collection[str]) -> None:
    """Reject sections with unknown names, which would otherwise be silently ignored."""
    datasets = [*dict.fromkeys([*map(str.lower, settings.datasets), *BUILT_IN, *FURTHER])]
    others = [*models.names(), *plugin_names(), *settings.compare, *used_models]
    _check_names("frames", settings.frames, datasets)
    _check_names("splits", settings.splits, datasets)
    _check_names("train", settings.train, [*dict.fromkeys([*PAPERS, *others])])
    baselines = [name for name in dict.fromkeys(others) if name not in PAPERS]
    for name in settings.baselines.keys() - baselines:
        raise InputError(f"params.yaml: baselines.{name} is no baseline. {suggest(name, baselines)}")


def _check_names(key: str, section: Section, known: list[str]) -> None:
    for name in (section.model_extra or {}).keys() - known:
        advice = suggest(name, [*type(section).model_fields, *known])
        raise InputError(f"params.yaml: {key}.{name} is not a setting. {advice}")
