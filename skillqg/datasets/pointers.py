"""Pairs that point into public corpora by file and offset, and hold none of their text."""

import json
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from skillqg.corpus.tables import read_table
from skillqg.datasets.example import Example
from skillqg.errors import SkillQGError
from skillqg.records import stable_id
from skillqg.skills import Skill

# Table 1 of the SkillQG paper.
KINDS = {
    kind: skill
    for skill, kinds in {
        Skill.REMEMBER: "factoid definition",
        Skill.UNDERSTAND: "interpreting classifying summarising comparing",
        Skill.ANALYZE: "explanation consequence",
        Skill.CREATE: "predicting",
        Skill.EVALUATE: "judgement justification",
    }.items()
    for kind in kinds.split()
}
# Answers are offsets into the result, so this must not follow changes to the product's readers.
_MARKUP = re.compile(r"\{:[^}]*\}|<[^>]*>|[*_\\\ufeff]")


def passage_at(source: bytes, start: int, end: int, encoding: str) -> str:
    """`encoding` is that of the bytes; `json` means the inside of a JSON string."""
    piece = source[start:end]
    text = json.loads(b'"%s"' % piece) if encoding == "json" else piece.decode(encoding)
    paragraphs = (" ".join(each.split()) for each in re.split(r"\n\s*\n", _MARKUP.sub("", text)))
    return "\n\n".join(filter(None, paragraphs))


def read_pointers(path: Path, data_dir: Path) -> Iterator[Example]:
    @cache
    def read(name: str) -> bytes:
        if not (file := data_dir / name).exists():
            raise SkillQGError(f"{file}: not found; name the folder that holds it with --data-dir")
        return file.read_bytes()

    for row in read_table(path, ["file"]):
        entry = row.readable()
        passage = passage_at(read(entry["file"]), entry["start"], entry["end"], entry["encoding"])
        if stable_id(passage) != entry["digest"]:
            raise SkillQGError(f"{row.place}: {entry['file']} is not the version that it points to")
        for pair in entry["pairs"]:
            skill = KINDS[pair["kind"]] if "kind" in pair else Skill(pair["skill"])
            answer = passage[slice(*pair["answer"])]
            yield Example(passage, pair["question"], answer, skill, sound="fault" not in pair)
