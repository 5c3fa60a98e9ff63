"""What the sections of params.yaml are made of."""

from collections.abc import Collection
from difflib import get_close_matches
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from ..papers.declaration import is_score_file


def _any_case(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _names(value: Any) -> Any:
    """A list of names, which may be written as `a, b`. The name of a CSV file stays as it is."""
    if isinstance(value, str):
        value = [
            name
            for part in value.split(",")
            for name in ([part.strip()] if is_score_file(part.strip()) else part.split())
        ]
    if not isinstance(value, list):
        return value
    return [name if is_score_file(str(name)) else _any_case(name) for name in value]


def suggest(name: str, known: Collection[str]) -> str:
    close = get_close_matches(name, known, n=1)
    return f"Did you mean {close[0]}?" if close else f"Known: {', '.join(known)}."


AnyCase = BeforeValidator(_any_case)
Names = Annotated[list[str], BeforeValidator(_names)]
Share = Annotated[float, Field(ge=0, lt=1)]
FrameCount = Annotated[int, Field(ge=1, le=1_000_000)]  # of one video, which may have no more
Seed = Annotated[int, Field(ge=0, lt=2**32)]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)

    def given(self) -> dict[str, Any]:
        return self.model_dump(exclude_none=True)
