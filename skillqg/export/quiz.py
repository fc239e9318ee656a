"""A question as a pupil and a teacher see it. The teaching formats share this."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from html import escape
from string import ascii_uppercase

from skillqg.export.selection import Selection
from skillqg.records import Question, stable_id
from skillqg.skills import Skill
from skillqg.text.readability import reading_grade

# Predictions and judgements have no one right answer.
SAMPLE_SKILLS = frozenset([Skill.CREATE, Skill.EVALUATE])
# XML cannot hold these, and Anki divides a note's fields at one of them.
UNPRINTABLE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_PARAGRAPH_BREAK = re.compile(r"\n[^\S\n]*\n")
# A program marks what is typed by its letters, so that suits only a name, a term or a number.
_TYPABLE = re.compile(r"[^\W_][\w'’.,-]*(?: [\w'’.,-]+){0,2}")
_ARTICLE = re.compile(r"\A(?:a|an|the) (?=..)", re.IGNORECASE)


class Kind(Enum):
    MULTIPLE_CHOICE = auto()
    SHORT_ANSWER = auto()
    # A teacher marks it.
    ESSAY = auto()


def one_line(text: str) -> str:
    return UNPRINTABLE.sub("\ufffd", " ".join(text.split()))


def paragraphs(text: str) -> list[str]:
    return [one_line(each) for each in _PARAGRAPH_BREAK.split(text) if each.strip()]


def as_html(lines: list[str]) -> str:
    return "".join(f"<p>{escape(line, quote=False)}</p>" for line in lines)


@dataclass(frozen=True)
class Item:
    """Its texts are plain: each format escapes them in its own way."""

    number: int
    record: Question
    # The paragraphs to show with the question, if any are.
    passage: list[str]

    @property
    def question(self) -> str:
        return one_line(self.record.question)

    @property
    def answer(self) -> str:
        return one_line(self.record.answer)

    @property
    def evidence(self) -> str:
        return one_line(self.record.evidence)

    @property
    def choices(self) -> dict[str, str]:
        return dict(zip(ascii_uppercase, map(one_line, self.record.choices or ()), strict=False))

    @property
    def right_letter(self) -> str | None:
        choices = self.record.choices
        return ascii_uppercase[choices.index(self.record.answer)] if choices else None

    @property
    def grade(self) -> float:
        return reading_grade(self.record.question)

    @property
    def has_sample_answer(self) -> bool:
        return self.record.skill in SAMPLE_SKILLS

    @property
    def answer_label(self) -> str:
        return "Sample answer" if self.has_sample_answer else "Answer"

    @property
    def source(self) -> str:
        record = self.record
        # A row without a document was given its passage's hash, which tells a reader nothing.
        document = None if record.doc_id == stable_id(record.passage) else record.doc_id
        return one_line(", ".join(filter(None, (document, record.location))))

    @property
    def kind(self) -> Kind:
        if self.record.choices:
            return Kind.MULTIPLE_CHOICE
        is_fact = self.record.skill is Skill.REMEMBER
        return Kind.SHORT_ANSWER if is_fact and _TYPABLE.fullmatch(self.answer) else Kind.ESSAY

    @property
    def accepted_answers(self) -> list[str]:
        """The answer, and the ways in which a pupil who knows it may type it."""
        typed = self.answer.replace("’", "'").rstrip(".,")
        bare = _ARTICLE.sub("", typed)
        return list(
            dict.fromkeys([self.answer, typed, bare, re.sub(r"(?<=\d),(?=\d{3})", "", bare)])
        )

    @property
    def name(self) -> str:
        """What a teacher sees in a question bank, where the zeros keep the order."""
        sample = ", sample answer" if self.has_sample_answer else ""
        return f"Q{self.number:04} ({self.record.skill}, reading grade {self.grade}{sample})"

    @property
    def feedback(self) -> list[str]:
        return [f"{self.answer_label}: {self.answer}", f"Evidence: “{self.evidence}”"]


def items(selection: Selection) -> Iterator[Item]:
    for number, record in enumerate(selection, 1):
        yield Item(number, record, paragraphs(record.passage) if selection.with_passages else [])
