"""What goes into the pipeline and what comes out."""

import hashlib
import json
from dataclasses import dataclass, fields
from typing import Any

import pyarrow as pa

from skillqg.skills import Skill

Row = dict[str, Any]


def stable_id(*parts: object) -> str:
    return hashlib.blake2b(json.dumps(parts).encode(), digest_size=10).hexdigest()


@dataclass(frozen=True)
class Passage:
    id: str
    doc_id: str
    text: str
    location: str | None = None
    metadata: Row | None = None


@dataclass(frozen=True)
class Question:
    """A verified pair. `passage[evidence_start:evidence_end]` is the text that supports it."""

    id: str
    doc_id: str
    passage_id: str
    passage: str
    question: str
    answer: str
    skill: Skill
    evidence_start: int
    evidence_end: int
    score: float
    location: str | None = None
    metadata: Row | None = None
    # What the generator read beside the passage, if it uses knowledge.
    knowledge: str | None = None
    # A multiple-choice question's options, the answer among them.
    choices: tuple[str, ...] | None = None

    @property
    def evidence(self) -> str:
        return self.passage[self.evidence_start : self.evidence_end]

    def to_row(self) -> Row:
        choices = list(self.choices) if self.choices else None
        return {**vars(self), "skill": str(self.skill), "choices": choices}


def question_about(
    passage: Passage,
    question: str,
    answer: str,
    skill: Skill,
    evidence: tuple[int, int],
    score: float,
    knowledge: str | None = None,
) -> Question:
    return Question(
        id=stable_id(passage.id, question),
        doc_id=passage.doc_id,
        passage_id=passage.id,
        passage=passage.text,
        question=question,
        answer=answer,
        skill=skill,
        evidence_start=evidence[0],
        evidence_end=evidence[1],
        score=round(score, 4),
        location=passage.location,
        metadata=passage.metadata,
        knowledge=knowledge,
    )


_TYPES = {
    "evidence_start": pa.int64(),
    "evidence_end": pa.int64(),
    "score": pa.float64(),
    "choices": pa.list_(pa.string()),
}
# `metadata` is JSON text, since users' columns vary by row.
QUESTION_SCHEMA = pa.schema(
    (field.name, _TYPES.get(field.name, pa.string())) for field in fields(Question)
)
