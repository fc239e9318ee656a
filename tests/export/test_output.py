import csv
from datetime import date

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from skillqg.errors import SkillQGError
from skillqg.export import parquet
from skillqg.export.output import OutputFile
from skillqg.records import QUESTION_SCHEMA, Question
from skillqg.skills import Skill
from tests.conftest import read_rows

AWKWARD = 'a=b {1:2} ~ #3 <x> & "é",\n\u2028'
RECORD = Question(
    "i", "d", "p", "- One. Two.", "=What?", AWKWARD, Skill.CREATE, 7, 11, 0.5, None, {"n": 1}
).to_row()


def written(path, batches, schema=None):
    OutputFile(path).write(batches, schema)
    return path


def test_json_lines_keep_every_character_on_one_line(tmp_path):
    path = written(tmp_path / "a.jsonl", [[RECORD], [{"day": date(2020, 1, 2), "x": float("nan")}]])
    assert read_rows(path) == [RECORD, {"day": "2020-01-02", "x": None}]
    assert len(path.read_text(encoding="utf-8").splitlines()) == 2


def test_csv_cells_are_never_formulas_and_evidence_still_slices(tmp_path):
    with written(tmp_path / "a.csv", [[RECORD], [{"late": -5}]]).open(
        newline="", encoding="utf-8"
    ) as file:
        first, second = csv.DictReader(file)
    assert (first["question"], first["answer"], second["late"]) == ("'=What?", AWKWARD, "-5")
    assert first["passage"][int(first["evidence_start"]) : int(first["evidence_end"])] == "Two."


def test_parquet_records_have_the_one_schema(tmp_path):
    table = pq.read_table(written(tmp_path / "a.parquet", [[RECORD]], QUESTION_SCHEMA))
    assert table.to_pylist() == [RECORD | {"metadata": '{"n": 1}'}]
    assert (table["evidence_end"].type, table["score"].type) == (pa.int64(), pa.float64())


def test_parquet_types_hold_over_all_rows(tmp_path, monkeypatch):
    monkeypatch.setattr(parquet, "_ROWS_PER_GROUP", 10)
    early = [{"offset": None, "mixed": 1, "extra": {}}] * 100
    late = [{"offset": 2**60 + 1, "mixed": "one", "title": "Late"}]
    rows = pq.read_table(written(tmp_path / "a.parquet", [early, late])).to_pylist()
    assert rows[0] == {"offset": None, "mixed": "1", "extra": "{}", "title": None}
    assert rows[-1] == late[0] | {"extra": None}


def test_a_failed_run_leaves_the_earlier_file_and_nothing_else(tmp_path):
    path = written(tmp_path / "a.jsonl", [[RECORD]])

    def failing():
        yield [{"new": 1}]
        raise RuntimeError

    with pytest.raises(SkillQGError, match="already exists"):
        OutputFile(path)
    with pytest.raises(RuntimeError):
        OutputFile(path, overwrite=True).write(failing())
    assert (read_rows(path), list(tmp_path.iterdir())) == ([RECORD], [path])


def test_a_file_that_appears_during_the_run_is_not_replaced(tmp_path):
    output = OutputFile(tmp_path / "a.jsonl")
    output.path.write_text("theirs")
    with pytest.raises(SkillQGError, match="appeared during the run"):
        output.write([[RECORD]])
    assert output.path.read_text() == "theirs"
    assert read_rows(next(tmp_path.glob("a-*.jsonl"))) == [RECORD]
