"""The keys of release 0.2.0, which hold code hashes where later keys hold a step's version.

Where two hashes are listed, the second is what early releases of Python 3.12 and 3.13 computed.
"""

from typing import Any

from ..core.files import digest
from .steps import step_key

CROP = ["075604adb7116d149c8bdff4", "4ab43e5fb2beff67eec8e067"]
PACKETS, DEMO = "56b2858ccda8cf908f72f168", "fc2d8bf12be64e9521e5f18a"
DEGRADE = [
    ["0e01dac118c54fc43b5b931f", "f0d379a2945bbff6ab640bbd"],
    ["47eb24db4c995f85299edc9f", "d95e5d77fd5a3400d246dd2e"],
]
# 0.2.0's code hashes, by the current `code` of runs that still train to the same result.
RUNS = {
    "train 1, spectranet 1, builder spectranet.network:SpectraNet": [
        "e8c7ef678300edf5aead5752",
        "3b759bf1496645c47fc3b8ef",
    ],
    "train 1, baselines 1, builder baselines.network:TimmClassifier": [
        "3717f69270989e6797cef42e",
        "4f29ce115286bcc7ae1b119b",
    ],
}
PLAIN_FMSI = {
    "train 1, fmsi 2, builder fmsi.network:FMSI": ["f372f9daaa75237043f173b3", "e30e5dcc030d51b51b94498f"]
}


def crop_codes() -> list[str]:
    """Return every key that the current cropping code has had. New work uses the first."""
    return CROP if step_key("crop") == "1" else [step_key("crop")]


def packets_code() -> str:
    return PACKETS if step_key("crop") == "1" else step_key("crop")


def demo_code() -> str:
    return DEMO if step_key("demo") == "1" else step_key("demo")


def degrade_codes(code: str) -> list[list[str]]:
    """Return every key that a degradation has had, given its current `code_of`."""
    return DEGRADE if code == "1" else [[code]]


def first_identities(identity: dict[str, Any]) -> list[dict[str, Any]]:
    """Return the identities that 0.2.0 gave this run, if that release trained it to the same result."""
    code, options = identity["code"], identity["options"]
    plain = options.get("sfa") is False and options.get("mask_ratio") == 0
    hashes = (RUNS | PLAIN_FMSI if plain else RUNS).get(code, [])
    recipes = [recipe := identity["recipe"]]
    if [recipe[name] for name in ("contrast", "exposure", "blur", "noise", "downscale")] == [0, 0, 0, 0, 1]:
        recipes.append(recipe | {"degrade_probability": 0.5})  # 0.2.0's default, which had no effect here
    builder = code.rpartition(" ")[2]
    return [identity | {"code": digest(builder, each), "recipe": r} for each in hashes for r in recipes]
