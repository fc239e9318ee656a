import json
import random

import pytest

from tests.conftest import ROOT, read_rows, write_rows

DATA = ROOT / "jobs" / "smoke" / "train.jsonl"
ROWS = read_rows(DATA)
QUICK = ("--metrics", "rouge-l,BLEU4", "--metrics", "q-bleu-4")


def report_in(path):
    return json.loads(path.read_bytes())


def test_a_model_and_a_file_are_compared_overall_and_by_skill(skillqg, tmp_path):
    perfect = write_rows(tmp_path / "<b>best.jsonl", ROWS)
    systems = ("--model", "default", "--predictions", perfect, "--beams", 1)
    metrics = (*QUICK, "--metrics", "skill-accuracy")
    error, printed = skillqg("evaluate", DATA, *systems, *metrics, "-o", "out")
    assert error is None
    report = report_in(tmp_path / "out" / "report.json")
    model, file = report["systems"]
    assert list(model["scores"]) == ["BLEU-4", "ROUGE-L", "Q-BLEU-4", "Skill accuracy"]
    assert report["rows"]["all"] == len(ROWS) == sum(report["rows"].values()) / 2
    rouge = model["scores"]["ROUGE-L"]["all"]
    assert 0.2 < rouge["low"] < rouge["value"] < rouge["high"] < 1
    assert all(each["value"] == 1 for each in file["scores"]["ROUGE-L"].values())
    assert file["differences"]["ROUGE-L"]["all"]["value"] == pytest.approx(1 - rouge["value"])
    assert file["scores"]["Skill accuracy"] == report["classifier_accuracy"]
    assert f"{rouge['value']:.3f} [" in printed.out
    assert "<b>best − default" in printed.out
    page = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    assert page.count("<rect") == 4 * 2 * len(report["rows"])
    assert "&lt;b&gt;best" in page
    assert "<b>" not in page
    kept = tmp_path / "out" / "predictions-1-default.jsonl"
    assert skillqg("evaluate", DATA, "--predictions", kept, *QUICK, "-o", "again.json")[0] is None
    assert report_in(tmp_path / "again.json")["systems"][0]["scores"]["ROUGE-L"]["all"] == rouge
    assert "already exists" in skillqg("evaluate", DATA, "--predictions", kept, "-o", "out")[0]


def test_answers_may_be_lines_a_column_or_rows_in_any_order(skillqg, tmp_path):
    (tmp_path / "lines.txt").write_text("".join(row["answer"] + "\r\n" for row in ROWS) + "\n\n")
    write_rows(tmp_path / "column.jsonl", [{"Prediction": row["answer"]} for row in ROWS])
    write_rows(tmp_path / "mixed.jsonl", random.Random(0).sample(ROWS, len(ROWS)))
    files = [f"--predictions={name}" for name in ("lines.txt", "column.jsonl", "mixed.jsonl")]
    for sample in ((), ("--sample", 2)):
        options = ("--task", "answer", "-o", "r.json", "--overwrite", *sample)
        assert skillqg("evaluate", DATA, *files, *options)[0] is None
        report = report_in(tmp_path / "r.json")
        assert [s["scores"]["Exact match"]["all"]["value"] for s in report["systems"]] == [1] * 3
        assert (report["rows"]["all"] < len(ROWS)) == bool(sample)


def test_a_closing_line_break_does_not_hide_a_missing_prediction(skillqg, tmp_path):
    (tmp_path / "lines.txt").write_text("".join(row["answer"] + "\n" for row in ROWS[1:]))
    error = skillqg("evaluate", DATA, "--task", "answer", "--predictions", "lines.txt")[0]
    assert f"holds {len(ROWS) - 1} prediction(s), but the data has {len(ROWS)} row(s)" in error


def test_references_in_a_json_file_may_be_a_table_or_squad(skillqg, tmp_path):
    row = ROWS[0]
    asked = {"question": row["question"], "answers": [{"text": row["answer"]}]}
    squad = {"data": [{"paragraphs": [{"context": row["passage"], "qas": [asked]}]}]}
    (tmp_path / "lines.txt").write_text(row["answer"])
    for data in ([row], squad):
        (tmp_path / "data.json").write_text(json.dumps(data))
        options = ("--task", "answer", "--predictions", "lines.txt", "-o", "r.json", "--overwrite")
        assert skillqg("evaluate", "data.json", *options)[0] is None
        assert report_in(tmp_path / "r.json")["systems"][0]["scores"]["F1"]["all"]["value"] == 1


def test_questions_without_answers_are_matched_and_counted(skillqg, tmp_path):
    extra = {"passage": ROWS[0]["passage"].upper(), "question": "Whose zebra is it?"}
    mine = write_rows(tmp_path / "mine.jsonl", [*ROWS, extra])
    options = ("--task", "questions", "--metrics", "bleu-1,rouge-l", "-o", "r.json")
    assert (
        skillqg("evaluate", DATA, "--model", "discourse", "--predictions", mine, *options)[0]
        is None
    )
    model, file = report_in(tmp_path / "r.json")["systems"]
    assert (file["predictions"], file["scored"]) == (len(ROWS) + 1, len(ROWS))
    assert file["question_words"]["whose"] == 1
    assert file["scores"]["BLEU-1"]["all"]["value"] == pytest.approx(1)
    assert 0.15 < model["scores"]["ROUGE-L"]["all"]["value"] < 1


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (ROWS[1:], (), "holds 23 prediction(s), but the data has 24 row(s)"),
        ([*ROWS[1:], ROWS[1]], (), "none has the passage and answer of the data's row 1"),
        ([{"text": "Who?"}] * 24, (), "no column 'prediction'"),
        (ROWS, ("--metrics", "rogue-l"), "did you mean 'rouge-l'?"),
        (ROWS, ("--task", "asking"), "unknown task 'asking'"),
        (ROWS, ("-o", "report.csv"), "name a .json or .html file, or a folder"),
        (ROWS, ("--model", "discourse"), "not trained to ask"),
        (
            [{"passage": "Other.", "question": "Who?"}],
            ("--task", "questions", "--metrics", "bleu-1"),
            "does not have this passage",
        ),
    ],
)
def test_what_cannot_be_scored_is_explained(skillqg, tmp_path, rows, options, message):
    file = write_rows(tmp_path / "p.jsonl", rows)
    assert message in skillqg("evaluate", DATA, "--predictions", file, *options)[0]
