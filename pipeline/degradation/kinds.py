"""Every kind of image degradation, by name. Training never imports this, so adding one retrains nothing."""

from importlib import import_module
from types import ModuleType

from ..errors import InputError
from ..store.code import code_digest
from ..store.steps import step_key
from .strengths import KINDS, Scale

OWN: list[str] = []  # modules of this folder, each with SCALE and degrade(image, amount, random)


def own_module(kind: str) -> ModuleType:
    return import_module(f".{kind}", __package__)


def scales() -> dict[str, Scale]:
    return KINDS | {kind: own_module(kind).SCALE for kind in OWN}


def code_of(kind: str) -> str:
    """Names the code that applies this kind."""
    own = f", own {code_digest(f'pipeline/degradation/{kind}.py')}" if kind in OWN else ""
    return step_key("degrade") + own


def check_amount(kind: str, amount: float) -> None:
    if kind not in scales():
        raise InputError(f"Unknown degradation {kind!r}. Choose one of {', '.join(scales())}.")
    unit, lowest, highest = scales()[kind]
    if not lowest <= amount <= highest:
        raise InputError(f"The amount of {kind} ({unit}) must be from {lowest} to {highest}, not {amount}.")
