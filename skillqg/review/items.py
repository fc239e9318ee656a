"""An item to judge, split into what raters see and what they must not."""

from pydantic import BaseModel

from skillqg.review.tasks import Task
from skillqg.skills import Skill


class Side(BaseModel):
    question: str
    answer: str


class Shown(BaseModel):
    """All that a rater's browser gets of an item."""

    # Each has the space that follows it, so together they are the passage.
    sentences: list[str]
    # Two in a comparison, and otherwise one.
    sides: list[Side]
    knowledge: str = ""


class Origin(BaseModel):
    system: str
    skill: Skill | None = None
    # The numbers of the sentences that the system gave as evidence.
    evidence: list[int] = []


class Item(BaseModel):
    task: Task
    shown: Shown
    # In a comparison, one for each side. Otherwise, every system that wrote this same question.
    origins: list[Origin]
