import json
import subprocess
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest

from skillqg.errors import SkillQGError
from skillqg.export.catalogue import FORMATS
from skillqg.export.folder import WholeFolder
from tests.conftest import read_rows, write_rows
from tests.export.samples import PREDICTION, QUESTIONS, STORY, corpus, saved


@pytest.fixture
def export(skillqg, tmp_path):
    """Exports `input/q.jsonl`, unless another run is given. Returns the error and the summary."""
    saved(tmp_path / "input" / "q.jsonl", QUESTIONS + corpus(10))

    def run(*arguments, run="input/q.jsonl"):
        error, printed = skillqg("export", run, *arguments)
        return error, printed.err

    return run


def outputs():
    found = (path.as_posix() for path in Path().rglob("*") if path.is_file())
    return sorted(name for name in found if not name.startswith("input/"))


@pytest.mark.parametrize(
    ("arguments", "files"),
    [
        ("-o a.json", "a.json"),
        ("-o new/a.APKG", "new/a.APKG"),
        ("-o a.html", "a-key.html a.html"),
        ("-o a.txt --format GIFT", "a.txt"),
        ("-o a.zip --format qti", "a.zip"),
        ("-o a --format worksheet", "a/key.html a/questions.html"),
        ("-o . --format xlsx", "questions.xlsx"),
        ("-o a.csv --split 80,10,10", "a-test.csv a-train.csv a-validation.csv"),
        ("-o a/ --format chat --split 80,20", "a/test.jsonl a/train.jsonl"),
        ("-o a-v1.2 --format hf", "a-v1.2/README.md a-v1.2/data/train.parquet"),
        (
            "-o a --format beir --split 0,50,50",
            "a/corpus.jsonl a/qrels/dev.tsv a/qrels/test.tsv a/queries.jsonl",
        ),
    ],
)
def test_where_the_files_go(export, arguments, files):
    assert export(*arguments.split())[0] is None
    assert outputs() == files.split()


def test_several_files_can_go_into_a_zip(export):
    export("-o", "a.zip", "--format", "qti", "--split", "50,50")
    assert zipfile.ZipFile("a.zip").namelist() == ["train.zip", "test.zip"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("-o a.zip", "add --format with one of squad, chat"),
        ("-o a.json --format sqaud", "did you mean 'squad'?"),
        ("-o a.pdf --format worksheet", "name a .html file"),
        ("-o a.json --format hf", "name a folder or a .zip file"),
        ("-o a.json --split 80,10", "add up to 100"),
        ("-o input/q.jsonl", "already exists"),
        ("-o input/../input/q.jsonl --overwrite", "is being exported"),
        ("-o input --format hf --overwrite", "holds other files, such as q.jsonl"),
        ("-o . --format beir --overwrite", "is the current folder"),
    ],
)
def test_refusals_leave_nothing_behind(export, arguments, message):
    before = Path("input/q.jsonl").read_bytes()
    assert message in export(*arguments.split())[0]
    assert (outputs(), Path("input/q.jsonl").read_bytes()) == ([], before)


def test_the_summary_counts_each_question_once(export):
    _, summary = export("-o", "a.json", "--split", "80,10,10")
    articles = {
        name: json.loads(Path(f"a-{name}.json").read_bytes())["data"]
        for name in ("train", "validation", "test")
    }
    titles = [article["title"] for split in articles.values() for article in split]
    assert len(titles) == len(set(titles)) == 12
    sizes = {
        name: sum(len(p["qas"]) for article in split for p in article["paragraphs"])
        for name, split in articles.items()
    }
    assert summary.splitlines() == [
        "25 question(s) as SQuAD JSON, written to a-train.json, a-validation.json, a-test.json",
        "  split by document: " + ", ".join(f"{name} {size}" for name, size in sizes.items()),
        "  left out 1: the answer is not a span of the passage",
    ]


def test_max_grade_filters_and_counts(export):
    _, summary = export("-o", "a.jsonl", "--max-grade", "5.8")
    assert "left out 1: the reading grade is above 5.8" in summary
    assert PREDICTION.id not in [row["id"] for row in read_rows(Path("a.jsonl"))]
    hard = saved(Path("input/hard.csv"), [PREDICTION])
    assert (
        "all 1 question(s) are above --max-grade"
        in export("-o", "b.csv", "--max-grade", "5.8", run=hard)[0]
    )
    assert export("-o", "b.csv", "--max-grade", "5.9", run=hard)[0] is None


def test_the_title_and_leaving_out_passages(export):
    export("-o", "a.gift")
    export("-o", "b.gift", "--title", "Unit 3", "--no-passages")
    usual, bare = (Path(name).read_text(encoding="utf-8") for name in ("a.gift", "b.gift"))
    assert usual.startswith("$CATEGORY: q\n") and bare.startswith("$CATEGORY: Unit 3\n")
    assert STORY[-30:] in usual and STORY[-30:] not in bare


def test_input_without_questions_is_an_error_that_says_why(export):
    rows = write_rows(Path("input/rows.jsonl"), [{"passage": STORY, "answer": "Mara"}])
    assert "line 1: no column 'question'" in export("-o", "a.csv", run=rows)[0]
    assert "holds no rows" in export("-o", "a.csv", run=write_rows(rows, []))[0]
    assert "no such file" in export("-o", "a.csv", run="absent")[0]


def test_an_unfinished_run_is_exported_with_a_warning_and_gains_no_shard(export):
    saved(Path("run/00000.parquet"))
    Path("run/_manifest.json").write_text('{"finished": false}')
    assert export("-o", "run/a.csv", run="run/")[1].startswith("warning: run/ has not finished")
    assert "taken for a shard" in export("-o", "run/all.parquet", run="run")[0]


def test_a_folder_is_replaced_only_on_request_and_then_wholly(export):
    export("-o", "set", "--format", "hf", "--split", "80,10,10")
    assert "add --overwrite" in export("-o", "set", "--format", "hf")[0]
    assert export("-o", "set", "--format", "hf", "--overwrite")[0] is None
    assert outputs() == ["set/README.md", "set/data/train.parquet"]


def test_a_split_is_not_mixed_with_an_earlier_one(export):
    export("-o", "a.jsonl", "--split", "80,10,10")
    assert (
        "a-validation.jsonl: is from another split"
        in export("-o", "a.jsonl", "--split", "90,10", "--overwrite")[0]
    )


@pytest.mark.parametrize(("name", "field"), [("hf", "shared_files"), ("worksheet", "companions")])
def test_a_failure_in_the_last_file_leaves_the_earlier_export(export, monkeypatch, name, field):
    def full_disk(path, _):
        raise OSError(28, "No space left on device", str(path))

    export("-o", "a", "--format", name)
    before = {each: Path(each).read_bytes() for each in outputs()}
    writers = dict.fromkeys(getattr(FORMATS[name], field), full_disk)
    monkeypatch.setitem(FORMATS, name, replace(FORMATS[name], **{field: writers}))
    assert (
        "No space left" in export("-o", "a", "--format", name, "--max-grade", "1", "--overwrite")[0]
    )
    assert {each: Path(each).read_bytes() for each in outputs()} == before


def test_a_folder_that_appears_meanwhile_is_not_replaced(tmp_path):
    folder = WholeFolder(tmp_path / "set", False, ["README.md"])
    with pytest.raises(SkillQGError, match="already exists"), folder.draft(["README.md"]) as draft:
        (draft / "README.md").write_text("ours")
        (tmp_path / "set").mkdir()
        (tmp_path / "set" / "README.md").write_text("theirs")
    assert [path.read_text() for path in tmp_path.rglob("README.md")] == ["theirs"]


def test_a_run_on_s3_is_exported_to_s3(export, prefix):
    (prefix / "run/00000.parquet").upload(saved(Path("input/q.parquet"), corpus(5)))
    (prefix / "run/_manifest.json").write_bytes(b'{"finished": true}')
    arguments = ("-o", prefix / "set", "--format", "hf")
    assert export(*arguments, "--split", "50,50", run=prefix / "run")[0] is None
    assert "add --overwrite" in export(*arguments, run=prefix / "run")[0]
    assert export(*arguments, "--overwrite", run=prefix / "run")[0] is None
    assert [name for name, *_ in (prefix / "set").objects()] == ["README.md", "data/train.parquet"]


def test_exporting_imports_no_heavy_library(tmp_path):
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "skillqg",
        "export",
        saved(tmp_path / "q.csv"),
    ]
    ran = subprocess.run(
        [*command, "--format", "hf", "-o", tmp_path / "set"],
        capture_output=True,
        text=True,
        check=True,
    )
    imported = {line.rpartition("|")[2].strip() for line in ran.stderr.splitlines()}
    assert "pyarrow" in imported and not imported & {"torch", "datasets", "ray", "transformers"}
