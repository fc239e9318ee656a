"""Checked settings: an unknown key is an error that suggests the right one."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from skillqg.errors import SkillQGError


def suggestion(name: str, known: Iterable[str]) -> str:
    known = list(known)
    close = get_close_matches(name, known, n=1)
    return f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(known)}"


def one_of(option: str, given: str, known: Collection[str]) -> str:
    if given.lower() not in known:
        raise SkillQGError(f"unknown {option} {given!r:.60}; {suggestion(given, known)}")
    return given.lower()


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, values: Any) -> Any:
        for key in values if isinstance(values, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(f"unknown key {key!r}; {suggestion(str(key), cls.model_fields)}")
        return values

    @classmethod
    def checked(cls, values: Any, origin: str = "") -> Self:
        """Validate `values`, with the first fault as a one-line error."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            fault = error.errors()[0]
            message = fault["msg"].removeprefix("Value error, ")
            if fault["type"] not in ("value_error", "missing"):
                message += f", not {fault['input']!r:.60}"
            parts = (origin, ".".join(map(str, fault["loc"])), message)
            raise SkillQGError(": ".join(filter(None, parts))) from None
