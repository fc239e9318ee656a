"""The five comprehension skills, from lower to higher cognition."""

from collections.abc import Iterable
from enum import StrEnum

from skillqg.errors import SkillQGError
from skillqg.text.words import words


class Skill(StrEnum):
    REMEMBER = "remember"
    UNDERSTAND = "understand"
    ANALYZE = "analyze"
    CREATE = "create"
    EVALUATE = "evaluate"


def parse_skill(name: object, place: str | None = None) -> Skill:
    try:
        return Skill(str(name).strip().lower().replace("analyse", "analyze"))
    except ValueError:
        fault = f"unknown skill {name!r:.60}; the skills are {', '.join(Skill)}"
        raise SkillQGError(f"{place}: {fault}" if place else fault) from None


def parse_skills(names: str | Iterable[str] | None) -> tuple[Skill, ...]:
    """Read a comma-separated string or a collection of names. `None` means all five."""
    if names is None:
        return tuple(Skill)
    listed = names.replace(",", " ").split() if isinstance(names, str) else names
    chosen = {parse_skill(name) for name in listed}
    if not chosen:
        raise SkillQGError(f"no skill was named; the skills are {', '.join(Skill)}")
    return tuple(skill for skill in Skill if skill in chosen)


UNLABELLED_SKILLS = frozenset([Skill.REMEMBER, Skill.ANALYZE])


def skill_of_unlabelled(question: str) -> Skill:
    """Questions without skill labels are nearly all factoids, but for the why-questions."""
    return Skill.ANALYZE if "why" in words(question) else Skill.REMEMBER
