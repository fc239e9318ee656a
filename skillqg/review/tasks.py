"""What raters are asked. Databases hold these names and values, so only the wording may change."""

from collections.abc import Mapping
from enum import StrEnum
from typing import NamedTuple

from pydantic import BaseModel

from skillqg.skills import Skill

# An option's value, or for the evidence the numbers of the marked sentences, from 0.
Answer = str | list[int]

EVIDENCE = "evidence"
SIDES, TIE = ("a", "b"), "tie"
NO_SKILL = "none"
YES = "yes"


class Task(StrEnum):
    """In the order that raters meet them. Knowledge is last, since having it hints at a system."""

    COMPARE = "compare"
    QUALITY = "quality"
    SKILL = "skill"
    KNOWLEDGE = "knowledge"


class Grade(StrEnum):
    GOOD = "good"
    ALMOST = "almost good"
    BAD = "bad"


class Option(BaseModel):
    value: str
    label: str
    hint: str = ""


class Aspect(BaseModel):
    """One thing to decide about an item."""

    name: str
    prompt: str
    hint: str = ""
    options: list[Option]


class Form(BaseModel):
    title: str
    instructions: str
    aspects: list[Aspect]
    asks_for_evidence: bool = False

    def missing(self, answers: Mapping[str, Answer]) -> list[str]:
        """What a rater has still to answer. A question without a skill needs no evidence."""
        needs_evidence = self.asks_for_evidence and answers.get("skill") != NO_SKILL
        names = [EVIDENCE] * needs_evidence + [aspect.name for aspect in self.aspects]
        return [name for name in names if not answers.get(name)]


class _Category(NamedTuple):
    grade: Grade
    label: str
    hint: str


_CATEGORIES = {
    "good": _Category(Grade.GOOD, "Good", "It reads well, and the passage answers it."),
    "ungrammatical": _Category(Grade.ALMOST, "Grammar slip", "Answerable, but with an error."),
    "holds_answer": _Category(
        Grade.ALMOST, "Holds answer", "Part of the answer is in the question."
    ),
    "two_questions": _Category(Grade.ALMOST, "Two in one", "Two sound questions are run together."),
    "garbled": _Category(Grade.BAD, "Garbled", "The passage's words, making no sense."),
    "unanswerable": _Category(Grade.BAD, "Unanswerable", "Well formed, but the passage is silent."),
    "vague": _Category(Grade.BAD, "Vague", "There is no telling what it asks for."),
}
GRADE_OF = {value: category.grade for value, category in _CATEGORIES.items()}

_SKILL_HINTS = {
    Skill.REMEMBER: "Find a stated fact or definition. “Who kept the lamp?”",
    Skill.UNDERSTAND: "Restate, sum up, classify or compare. “What did she do about it?”",
    Skill.ANALYZE: "Link a cause and its effect. “Why did the lamp go out?”",
    Skill.CREATE: "Predict from the clues. “What will the crew do next?”",
    Skill.EVALUATE: "Judge, justify or infer a feeling. “Was she right to stay?”",
}


def _which(name: str, prompt: str, hint: str) -> Aspect:
    labels = {SIDES[0]: "A", TIE: "Tie", SIDES[1]: "B"}
    options = [Option(value=value, label=label) for value, label in labels.items()]
    return Aspect(name=name, prompt=prompt, hint=hint, options=options)


def _whether(name: str, prompt: str, hint: str) -> Aspect:
    options = [Option(value=YES, label="Yes"), Option(value="no", label="No")]
    return Aspect(name=name, prompt=prompt, hint=hint, options=options)


FORMS = {
    Task.COMPARE: Form(
        title="Compare",
        instructions="Choose the better question on each count. Their sides are random.",
        aspects=[
            _which(
                "grammaticality",
                "Which is more grammatical?",
                "“Who lit the lamp?” beats “Who did lit lamp?”",
            ),
            _which(
                "answerability",
                "Which is more answerable?",
                "It has the names and relations that single out its answer.",
            ),
            _which(
                "relevance",
                "Which is more relevant?",
                "All that it mentions or assumes is grounded in the passage.",
            ),
        ],
    ),
    Task.QUALITY: Form(
        title="Quality",
        instructions="Put the question in one category. Of several faults, choose the worst.",
        aspects=[
            Aspect(
                name="category",
                prompt="What kind of question is it?",
                options=[
                    Option(value=value, label=category.label, hint=category.hint)
                    for value, category in _CATEGORIES.items()
                ],
            )
        ],
    ),
    Task.SKILL: Form(
        title="Skill",
        instructions="Read the question and its answer as one statement. Mark the sentences that"
        " support it, then choose the skill that leads from them to the statement.",
        asks_for_evidence=True,
        aspects=[
            Aspect(
                name="skill",
                prompt="Which skill does it take?",
                options=[
                    *(Option(value=s, label=s.title(), hint=h) for s, h in _SKILL_HINTS.items()),
                    Option(value=NO_SKILL, label="None", hint="It cannot be answered at all."),
                ],
            )
        ],
    ),
    Task.KNOWLEDGE: Form(
        title="Knowledge",
        instructions="A model read this knowledge as it wrote the question. Judge the knowledge.",
        aspects=[
            _whether("makes_sense", "Does it make sense?", "It is coherent and believable."),
            _whether("relevant", "Is it relevant?", "It bears on this passage."),
        ],
    ),
}
