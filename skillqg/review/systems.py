"""A system's output: the rows of a table or of a run's folder."""

import sys
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from skillqg.corpus.files import InputFile, find_files
from skillqg.corpus.rows import PASSAGE_COLUMNS, TableRow
from skillqg.corpus.tables import TABLE_SUFFIXES, read_table
from skillqg.errors import SkillQGError
from skillqg.records import stable_id
from skillqg.reports import system_names
from skillqg.skills import Skill, parse_skill
from skillqg.tally import Tally
from skillqg.text.sentences import Span

MAX_ROWS = 1_000_000
# Of a row's passage, question, answer and knowledge together: about ten minutes of reading.
MAX_ROW_CHARACTERS = 20_000


class Output(NamedTuple):
    passage: str
    question: str
    answer: str
    knowledge: str
    skill: Skill | None
    evidence: Span | None


class System(NamedTuple):
    name: str
    files: list[InputFile]

    def digest(self) -> str:
        """Of the bytes alone, so that the files may move, and their readers may change."""
        return stable_id(*(file.digest() for file in self.files))

    def outputs(self, with_skills: bool, tally: Tally) -> list[Output]:
        found: list[Output] = []
        for row in self._rows():
            output = _output(row, with_skills)
            if not (output.passage.strip() and output.question):
                tally.skip("no passage or question")
            elif sum(map(len, output[:4])) > MAX_ROW_CHARACTERS:
                tally.skip(f"over {MAX_ROW_CHARACTERS:,} characters")
            elif len(found) == MAX_ROWS:
                raise SkillQGError(f"{self.name}: over {MAX_ROWS:,} rows; name some of its files")
            else:
                found.append(output)
        if not found:
            raise SkillQGError(
                f"{self.name}: no row has a passage and a question"
                f" within {MAX_ROW_CHARACTERS:,} characters"
            )
        return found

    def _rows(self) -> Iterator[TableRow]:
        for file in self.files:
            yield from (row for row in read_table(file.source, ["question"]) if not row.is_blank())


def find_systems(inputs: Sequence[str]) -> list[System]:
    names = system_names([_encodable(each) for each in inputs])
    return [
        System(name, find_files([given], Tally(), TABLE_SUFFIXES))
        for name, given in zip(names, inputs, strict=True)
    ]


def _output(row: TableRow, with_skills: bool) -> Output:
    # Spacing is evened out, since a habit of it would mark a system's questions.
    question, answer, knowledge = (
        " ".join(_encodable(text).split())
        for text in (row.text(["question"]), *map(row.optional_text, (["answer"], ["knowledge"])))
    )
    # A passage's rows share one copy of it.
    passage = sys.intern(_encodable(row.text(PASSAGE_COLUMNS)))
    label = row.optional_text(["skill"]).strip() if with_skills else ""
    skill = parse_skill(label, row.place) if label else None
    return Output(passage, question, answer, knowledge, skill, _evidence(row))


def _encodable(text: str) -> str:
    return text.encode(errors="replace").decode()


def _evidence(row: TableRow) -> Span | None:
    offsets = [row.optional_text([name]).strip() for name in ("evidence_start", "evidence_end")]
    try:
        # A table with nulls in it often holds its integers as floats.
        return Span(*(int(float(each)) for each in offsets)) if all(offsets) else None
    except (ValueError, OverflowError):
        raise SkillQGError(f"{row.place}: the evidence offsets are not numbers") from None
