"""Rendering a template that extends `base.html`, and embedding pictures in it."""

import base64
import io
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from PIL import Image

from ...core.files import write_text


def write_page(path: Path, template: Path, **values: Any) -> None:
    environment = Environment(
        loader=FileSystemLoader([template.parent, Path(__file__).parent]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    write_text(path, environment.get_template(template.name).render(values))


def embed(data: bytes, kind: str = "png") -> str:
    """Return an image file's bytes as a data URL."""
    return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"


def embed_photo(image: np.ndarray, longest: int = 320) -> str:
    """Return an H×W×3 uint8 RGB image as a data URL, shrunk to at most `longest` pixels a side."""
    photo, file = Image.fromarray(image), io.BytesIO()
    photo.thumbnail((longest, longest))
    photo.save(file, "JPEG", quality=90)
    return embed(file.getvalue(), "jpeg")
