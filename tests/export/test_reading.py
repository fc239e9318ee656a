import csv
import json
import math
from dataclasses import replace

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skillqg.errors import SkillQGError
from skillqg.export.csv import without_guards, write_csv
from skillqg.export.quiz import Item
from skillqg.export.reading import Records
from skillqg.skills import Skill
from tests.conftest import write_rows
from tests.export.samples import FAILED, KEPT, QUESTIONS, SHORT, STORY, exported, record, saved

GUARDED = [
    record(
        "  - Spaces open it. Then more.",
        "'=Quoted?",
        "+1 or -2",
        evidence="Then more.",
        doc_id="=id",
    ),
    record("'Tis so. It is.", "Is it?", "-5", evidence="It is.", knowledge="@home"),
]


def read(path):
    return list(Records(str(path)))


@pytest.mark.parametrize("suffix", [".jsonl", ".csv", ".parquet"])
def test_output_files_read_back_as_their_questions(tmp_path, suffix):
    assert read(saved(tmp_path / f"q{suffix}", QUESTIONS + GUARDED)) == QUESTIONS + GUARDED


@pytest.mark.parametrize("name", ["jsonl", "parquet", "csv", "xlsx"])
def test_exported_tables_read_back_as_their_questions(tmp_path, name):
    assert read(exported(tmp_path, name, QUESTIONS + GUARDED)) == QUESTIONS + GUARDED


@settings(max_examples=100)
@given(st.text("'=+-@ \t1a,\"", max_size=6))
def test_a_guard_comes_off_as_it_went_on(tmp_path_factory, text):
    write_csv(
        path := tmp_path_factory.getbasetemp() / "guards.csv",
        [[{"passage": text, "evidence_end": 1}]],
    )
    with path.open(newline="", encoding="utf-8") as file:
        (cells,) = csv.DictReader(file)
    assert without_guards(cells) == {"passage": text, "evidence_end": "1"}


def test_an_edited_workbook_keeps_its_edits_and_finds_its_evidence_again(tmp_path):
    book = openpyxl.load_workbook(path := exported(tmp_path, "xlsx", QUESTIONS[:3]))
    header, first, _, third = book.active.rows
    column = {cell.value: index for index, cell in enumerate(header)}
    first[column["answer"]].value = "Islay"
    third[column["passage"]].value = f"Long ago {STORY}"
    book.save(path)
    records = Records(str(path))
    assert [each.evidence for each in records] == [KEPT, FAILED]
    assert "row 2: choices must list" in records.tally.problems[0]


def test_records_of_earlier_releases_have_no_choices(tmp_path):
    row = {
        name: value
        for name, value in SHORT.to_row().items()
        if name not in ("choices", "knowledge")
    }
    assert read(write_rows(tmp_path / "old.jsonl", [row])) == [SHORT]


def test_rows_from_ask_gain_ids_a_skill_and_evidence(tmp_path):
    rows = [
        {
            "Context": STORY,
            "answer": "salt",
            "question": "Why did the lamp fail?",
            "score": 9,
            "choices": {"a": 1},
        },
        {
            "Context": STORY,
            "answer": 1,
            "question": "How many brothers watched?",
            "skill": "Understand",
            "id": 7,
        },
        {"Context": "Tom rowed.", "answer": "Tom", "question": "Who rowed?", "id": 7},
    ]
    why, count, who = read(write_rows(tmp_path / "asked.jsonl", rows))
    assert (why.skill, why.evidence, why.choices) == (Skill.ANALYZE, FAILED, None)
    assert math.isnan(why.score) and why.metadata == {"score": 9, "choices": {"a": 1}}
    assert (count.skill, count.answer, count.id, who.id) == (Skill.UNDERSTAND, "1", "7", "7-2")
    assert why.doc_id == count.doc_id != who.doc_id
    assert Item(1, why, []).source == ""
    assert json.loads(exported(tmp_path, "jsonl", [why]).read_bytes())["score"] is None


def test_a_repeated_id_never_becomes_another_rows(tmp_path):
    questions = [replace(SHORT, id=each) for each in ("a", "a-2", "a", "a", "a-3")]
    assert len({each.id for each in read(saved(tmp_path / "q.jsonl", questions))}) == len(questions)


def test_bad_rows_are_named_and_the_rest_are_read(tmp_path):
    good = SHORT.to_row()
    path = write_rows(
        tmp_path / "q.jsonl",
        [good | {"question": None}, good | {"skill": "recall"}, {"text": "x"}, good],
    )
    path.write_bytes(path.read_bytes() + b'{"question": "Wh')
    records = Records(str(path))
    assert list(records) == [SHORT]
    causes = [
        "line 1: the question is empty",
        "line 2: unknown skill",
        "line 3: no column 'question'",
        "line 5: not valid JSON",
    ]
    assert all(
        cause in problem for cause, problem in zip(causes, records.tally.problems, strict=True)
    )


@pytest.mark.parametrize("finished", [True, False])
def test_a_run_is_its_shards_and_nothing_else(tmp_path, finished):
    (tmp_path / "_manifest.json").write_text(json.dumps({"finished": finished}))
    saved(tmp_path / "00001.parquet", QUESTIONS[2:])
    saved(tmp_path / "00000.parquet", QUESTIONS[:2])
    for other in ("quiz.csv", "set/data/train.parquet", "_rejects/00000.jsonl"):
        saved(tmp_path / other)
    records = Records(str(tmp_path))
    assert (list(records), records.unfinished) == (QUESTIONS, not finished)


def test_a_damaged_shard_or_manifest_is_an_error(tmp_path):
    (manifest := tmp_path / "_manifest.json").write_text('{"finished": true}')
    (tmp_path / "00000.parquet").write_bytes(b"PAR1 cut off")
    with pytest.raises(SkillQGError, match=r"00000\.parquet: cannot be read"):
        read(tmp_path)
    manifest.write_text("[")
    with pytest.raises(SkillQGError, match=r"_manifest\.json: damaged"):
        read(tmp_path)
