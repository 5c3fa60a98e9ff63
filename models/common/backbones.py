"""timm backbones, with all of their pretrained weights or an error."""

from difflib import get_close_matches
from pathlib import Path
from typing import Any

import huggingface_hub.constants
import timm

from .drop_path import replace_drop_paths
from .errors import WeightsError
from .options import Pretrained

WEIGHTS_FILE = "model.safetensors"


def load_backbone(
    name: str, pretrained: Pretrained, input_size: int, family: str | None = None, **options: Any
) -> Any:
    """The timm model `name` without its classifier, so that calling it gives pooled features.

    A caller that reaches into the model names the `family` (a module of timm) that it must come from.
    """
    if not timm.is_model(name):
        close = get_close_matches(name, timm.list_models())
        raise ValueError(f"timm has no model {name!r}. Closest: {', '.join(close) or 'none'}")
    if family and not timm.models.is_model_in_modules(name, [family]):
        raise ValueError(f"The backbone must be of timm's {family} family, and {name!r} is not")
    try:
        config = timm.models.get_pretrained_cfg(name)
    except RuntimeError as error:  # the part after the dot names no weights
        known = timm.list_pretrained(f"{name.partition('.')[0]}.*")
        raise ValueError(f"timm has no model {name!r}. It has: {', '.join(known) or 'no tags'}") from error
    if config is not None and config.fixed_input_size:
        options["img_size"] = input_size

    # The classifier goes only after loading: asked for another number of classes,
    # timm loads leniently and leaves at random whatever the file lacks.
    if pretrained is False:
        backbone: Any = timm.create_model(name, **options)
    elif pretrained is True:
        advice = f"Without a connection, put {name}/{WEIGHTS_FILE} in a folder and name it as `pretrained`."
        backbone = _with_weights(name, options, f"Cannot download the weights of {name}. {advice}")
    else:
        file = _weights_file(Path(pretrained).expanduser(), name)
        options["pretrained_cfg_overlay"] = {"file": str(file), "custom_load": False}
        backbone = _with_weights(name, options, f"{file} does not hold the weights of {name}.")
    backbone.reset_classifier(0)
    replace_drop_paths(backbone)
    return backbone


def _with_weights(name: str, options: dict[str, Any], failure: str) -> Any:
    huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY = True
    try:
        return timm.create_model(name, pretrained=True, **options)
    except Exception as error:  # the hub client, safetensors and torch share no narrower class
        raise WeightsError(f"{failure} Cause: {' '.join(str(error).split())[:300]}") from error


def _weights_file(folder: Path, name: str) -> Path:
    places = (folder / name / WEIGHTS_FILE, folder / WEIGHTS_FILE)
    for file in places:
        if file.is_file():
            return file
    raise WeightsError(f"No weights for {name}: found neither {places[0]} nor {places[1]}.")
