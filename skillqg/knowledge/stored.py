"""Knowledge as rows of a table: what `skillqg elicit` writes and training reads."""

from collections import defaultdict
from collections.abc import Container, Iterable

import pyarrow as pa

from skillqg.corpus.tables import read_table
from skillqg.errors import SkillQGError
from skillqg.knowledge.pieces import Piece
from skillqg.records import Passage, Row, stable_id
from skillqg.skills import Skill, parse_skill
from skillqg.storage.locations import Location

_TEXT_COLUMNS = ("template", "focus", "knowledge", "statement")
KNOWLEDGE_SCHEMA = pa.schema(
    dict.fromkeys(("passage_id", "doc_id", "text_id", "skill", *_TEXT_COLUMNS), pa.string())
    | {"score": pa.float64()}
)

# A passage's `text_id`, and a skill.
Key = tuple[str, Skill]


def text_id(passage: str) -> str:
    """Unlike a passage's id, this does not depend on the file that it came from."""
    return stable_id(passage.split())


def knowledge_rows(passage: Passage, skill: Skill, pieces: Iterable[Piece]) -> list[Row]:
    topic = {
        "passage_id": passage.id,
        "doc_id": passage.doc_id,
        "text_id": text_id(passage.text),
        "skill": str(skill),
    }
    return [topic | piece._asdict() for piece in pieces]


def read_knowledge(paths: Iterable[Location], wanted: Container[Key]) -> dict[Key, list[Piece]]:
    """The wanted topics' pieces, best first."""
    found: dict[Key, set[Piece]] = defaultdict(set)
    for path in paths:
        for row in read_table(path, ["statement"]):
            if row.is_blank():
                continue
            key = row.text(["text_id"]), parse_skill(row.text(["skill"]), row.place)
            if key in wanted:
                template, focus, knowledge, statement = (row.text([each]) for each in _TEXT_COLUMNS)
                try:
                    score = float(row.text(["score"]))
                except ValueError:
                    raise SkillQGError(f"{row.place}: the score is not a number") from None
                found[key].add(Piece(template, focus, knowledge, statement, score))
    return {
        key: sorted(pieces, key=lambda each: (-each.score, each)) for key, pieces in found.items()
    }
