import csv
import subprocess
import sys

import pyarrow.parquet as pq
import pytest

from skillqg.records import QUESTION_SCHEMA
from tests.conftest import ROOT, STORY, read_rows, write_rows

SAMPLE = ROOT / "examples" / "lighthouse.txt"


def test_help_does_not_import_torch():
    command = [sys.executable, "-X", "importtime", "-m", "skillqg", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "generate" in result.stdout
    assert "torch" not in result.stderr


def test_the_sample_prints_questions_and_a_summary(skillqg):
    error, printed = skillqg("generate", SAMPLE)
    assert error is None
    assert printed.out.count("?\n") == printed.out.count("-> ") >= 4
    assert "question(s) from 1 passage(s)" in printed.err
    assert "dropped" in printed.err


def test_rows_keep_their_ids_and_columns_and_bad_ones_are_counted(skillqg, tmp_path):
    rows = [{"id": 7, "text": STORY, "grade": 4}, {"id": 8, "text": ""}, {"id": 9, "text": "  "}]
    source = write_rows(tmp_path / "in.jsonl", rows)
    source.write_text(source.read_text() + '{"id": 10, "text": "cut o')
    error, printed = skillqg(
        "generate", source, "-o", "new/out.parquet", "--skills", "Analyze", "--per-passage", 2
    )
    assert error is None
    table = pq.read_table(tmp_path / "new" / "out.parquet")
    assert table.schema == QUESTION_SCHEMA
    found = table.select(["doc_id", "passage", "skill", "metadata"]).to_pylist()
    assert (
        found
        == [{"doc_id": "7", "passage": STORY, "skill": "analyze", "metadata": '{"grade": 4}'}] * 2
    )
    assert "skipped input 2: empty 2" in printed.err
    assert "in.jsonl, line 4: not valid JSON" in printed.err


def test_a_threshold_that_nothing_passes_fails_with_the_counts(skillqg, tmp_path):
    error, printed = skillqg(
        "generate", SAMPLE, "-o", "out.jsonl", "--min-score", 1, "--per-passage", 2
    )
    assert "no candidate passed" in error
    assert "score below the minimum" in printed.err
    assert not list(tmp_path.iterdir())


def test_ask_keeps_every_row_in_order(skillqg, tmp_path):
    rows = [
        {"n": 0, "passage": STORY, "answer": "the mayor", "skill": "REMEMBER", "question": "Old?"},
        {"n": 1, "passage": STORY, "answer": None, "skill": "create"},
        {"n": 2, "passage": "Refunds take five days.", "answer": "five days"},
    ]
    error, printed = skillqg("ask", write_rows(tmp_path / "in.jsonl", rows), "-o", "out.jsonl")
    assert error is None
    first, second, third = read_rows(tmp_path / "out.jsonl")
    assert first["question"].startswith("Who")
    assert first["original_question"] == "Old?"
    assert second == rows[1] | {"question": None}
    assert "refund" in third["question"].lower()
    assert "line 2: no question" in printed.err


def test_answer_reads_and_writes_csv(skillqg, tmp_path):
    (tmp_path / "in.csv").write_text(
        "Context;Question\nMara sailed to Port Ellen.;Where did Mara sail?\n;\n"
    )
    assert skillqg("answer", "in.csv", "-o", "out.csv")[0] is None
    with (tmp_path / "out.csv").open() as file:
        (row,) = csv.DictReader(file)
    assert "Port Ellen" in row["answer"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("generate missing.txt", "missing.txt: no such file"),
        ("generate empty.txt", "empty.txt: no text to ask about (empty)"),
        ("generate rows.jsonl --text-column body", "rows.jsonl, line 1: no column 'body'"),
        ("generate rows.jsonl --id-column key", "rows.jsonl, line 1: no column 'key'"),
        ("generate rows.jsonl -o out.xml", "out.xml: the file's name must end in"),
        ("generate rows.jsonl -o gs://bucket/out.jsonl", "gs:// is not supported"),
        ("generate rows.jsonl --choices 1", "choices: "),
        ("generate rows.jsonl --gpus-per-worker 0", "must be above 0"),
        ("generate rows.jsonl -o rows.jsonl", "rows.jsonl: already exists"),
        ("generate rows.jsonl -o empty.txt/out.jsonl", "empty.txt: "),
        ("generate rows.jsonl --skills recall", "unknown skill 'recall'"),
        ("generate rows.jsonl --per-passage 0", "per_passage: "),
        ("generate rows.jsonl --precision fp4", "precision: "),
        ("generate rows.jsonl --model nowhere", "nowhere: not a bundled model"),
        ("generate rows.jsonl --address http://127.0.0.1:8265", "HOST:PORT"),
        ("generate rows.jsonl --address auto --workers 0", "cannot go with --address"),
        ("ask rows.jsonl -o out.jsonl", "rows.jsonl, line 1: unknown skill 'guess'"),
        ("answer rows.jsonl -o out.jsonl", "rows.jsonl, line 1: no column 'question'"),
        ("ask missing.csv -o out.jsonl", "missing.csv: no such file"),
        ("train rows.jsonl", "rows.jsonl: unknown key 'passage'"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_nothing(skillqg, tmp_path, arguments, message):
    write_rows(tmp_path / "rows.jsonl", [{"passage": STORY, "answer": "Mara", "skill": "guess"}])
    (tmp_path / "empty.txt").touch()
    error, _ = skillqg(*arguments.split())
    assert error.startswith("error: ")
    assert message in error
    assert "\n" not in error
    assert sorted(path.name for path in tmp_path.iterdir()) == ["empty.txt", "rows.jsonl"]
