"""Verified, skill-labelled question-answer pairs from English text."""

from typing import TYPE_CHECKING, Any

from skillqg.errors import SkillQGError
from skillqg.skills import Skill

if TYPE_CHECKING:
    from skillqg.api import QuestionGenerator
    from skillqg.records import Question

__all__ = ["Question", "QuestionGenerator", "Skill", "SkillQGError"]


def __getattr__(name: str) -> Any:
    # Importing torch takes seconds, which `skillqg --help` should not wait for.
    if name in ("Question", "QuestionGenerator"):
        from skillqg import api

        return getattr(api, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
