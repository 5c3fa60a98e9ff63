"""The base class and field types of the sections of params.yaml."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field


def is_score_file(name: str) -> bool:
    """Whether an entry of `compare` is a file of scores from outside code, and not a method."""
    return name.lower().endswith(".csv")


def any_case(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


AnyCase = BeforeValidator(any_case)
Share = Annotated[float, Field(ge=0, lt=1)]
FrameCount = Annotated[int, Field(ge=1, le=1_000_000)]  # the most frames that one video may have
Seed = Annotated[int, Field(ge=0, lt=2**32)]
Blocks = Annotated[int, Field(ge=1, le=128)]
Channels = Annotated[int, Field(ge=1, le=8192)]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)

    def given(self) -> dict[str, Any]:
        """Return the settings that are not None."""
        return self.model_dump(exclude_none=True)

    def common(self) -> dict[str, Any]:
        """Return the given settings without the user-named subsections, such as `frames.ffpp`."""
        return {key: value for key, value in self.given().items() if key in type(self).model_fields}

    def named(self, name: str) -> dict[str, Any]:
        """Return the given settings of the user-named subsection `name`."""
        section = (self.model_extra or {}).get(name.lower())
        return section.given() if section else {}
