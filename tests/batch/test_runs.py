"""Runs in a folder, in this process."""

import errno
import json
import shutil

import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillqg.batch import run_folder
from skillqg.batch.totals import shares
from skillqg.storage.claims import claimed
from skillqg.tally import Tally
from tests.conftest import STORY, read_rows, write_rows

ROWS = [
    {"n": n, "passage": f"Mara sailed {n} miles.", "answer": "Mara", "skill": "remember"}
    for n in range(10)
]
FACTS = [
    "The dam burst because nobody had cleared its spillway.",
    "Tobin ran to the village and rang the church bell.",
    "The baker sold forty loaves to the captain on Monday.",
    "Owls hunt at night because their eyes gather faint light.",
    "The queen was angry when the gardener painted her roses.",
    "Refunds take five days, and the bank charges no fee.",
]


def manifest(folder):
    return json.loads((folder / "_manifest.json").read_bytes())


def contents(folder):
    return {str(f.relative_to(folder)): f.read_bytes() for f in folder.rglob("*") if f.is_file()}


@pytest.fixture
def ask(skillqg, tmp_path, tiny_model):
    (tmp_path / "in").mkdir()
    write_rows(tmp_path / "in" / "b.jsonl", ROWS)
    usual = ("--model", tiny_model, "--beams", 1, "--shard-size", 4)
    return lambda output, *more: skillqg("ask", "in", "-o", output, *usual, *more)


def test_a_run_that_a_full_disk_stopped_resumes_to_the_same_files(ask, tmp_path, monkeypatch):
    assert ask("whole")[0] is None
    assert [pq.read_metadata(f).num_rows for f in sorted(tmp_path.glob("whole/**/*.parquet"))] == [
        4,
        4,
        2,
    ]
    write = run_folder.write_whole

    def filling_up(location, content):
        if location.name == "shard-0000001.parquet":
            raise OSError(errno.ENOSPC, "No space left on device", str(location))
        write(location, content)

    with monkeypatch.context() as patch:
        patch.setattr(run_folder, "write_whole", filling_up)
        assert "No space left on device" in ask("broken")[0]
    assert not manifest(tmp_path / "broken")["finished"]
    (tmp_path / "broken" / ".skillqg-left").mkdir()
    (tmp_path / "broken" / ".skillqg-left" / "draft").write_bytes(b"half a shard")
    first = (tmp_path / "broken" / "shard-0000000.parquet").stat().st_mtime_ns
    assert ask("broken")[0] is None
    assert contents(tmp_path / "broken") == contents(tmp_path / "whole")
    assert (tmp_path / "broken" / "shard-0000000.parquet").stat().st_mtime_ns == first
    assert "10 row(s)" in ask("broken")[1].err


def test_added_files_are_taken_up_and_a_lost_shard_is_made_again(ask, tmp_path):
    ask("run")
    before = contents(tmp_path / "run")
    write_rows(
        tmp_path / "in" / "a.jsonl", [ROWS[0] | {"n": 10}, ROWS[0] | {"n": 11, "answer": ""}]
    )
    (tmp_path / "run" / "shard-0000001.parquet").unlink()
    assert ask("run")[0] is None
    after = contents(tmp_path / "run")
    assert all(after[name] == content for name, content in before.items() if "shard" in name)
    assert pq.read_table(tmp_path / "run")["n"].to_pylist() == list(range(12))
    counts = manifest(tmp_path / "run")["counts"]
    assert (counts["processed"], counts["rejected"]) == (11, 1)
    (reject,) = read_rows(tmp_path / "run" / "_rejects" / "shard-0000003.jsonl")
    assert "a.jsonl, line 2: no question" in reject["reason"]


def test_anything_that_would_mix_two_runs_is_refused(ask, tmp_path, tiny_model):
    ask("run")
    before = contents(tmp_path / "run")
    moved = shutil.copytree(tiny_model, tmp_path / "moved")
    assert ask("run", "--model", moved)[0] is None
    (moved / "shortlist.json").write_text("[5, 6, 7]")
    assert "its model differs" in ask("run", "--model", moved)[0]
    assert "its beams differs (the run has 1)" in ask("run", "--beams", 2, "--overwrite")[0]
    assert "its shard size differs" in ask("run", "--shard-size", 5)[0]
    assert (
        "its precision differs"
        in ask(
            "run",
            "--precision",
            "bf16" if manifest(tmp_path / "run")["precision"] != "bf16" else "fp32",
        )[0]
    )
    with claimed(tmp_path / "run"):
        assert "another run is writing here" in ask("run")[0]
    write_rows(tmp_path / "in" / "b.jsonl", ROWS[::-1])
    assert "b.jsonl has changed" in ask("run")[0]
    (tmp_path / "in" / "b.jsonl").rename(tmp_path / "in" / "c.jsonl")
    assert "b.jsonl is missing" in ask("run")[0]
    assert "holds files that are not a run" in ask("in")[0]
    assert contents(tmp_path / "run") == before


def test_every_input_is_accounted_for(skillqg, tmp_path):
    texts = [
        STORY,
        STORY,
        STORY.replace("Tobin", "Tom"),
        "",
        "Der Damm brach, weil niemand ihn gereinigt hatte.",
        FACTS[0],
    ]
    source = write_rows(
        tmp_path / "a.jsonl", [{"id": n, "text": text} for n, text in enumerate(texts)]
    )
    source.write_text(source.read_text() + "{cut")
    arguments = ("generate", ".", "--per-passage", 1, "-o")
    assert skillqg(*arguments, "run/")[0] is None
    counts = manifest(tmp_path / "run")["counts"]
    assert (counts["processed"], counts["rejected"]) == (2, 1)
    assert counts["skipped"] == {
        "duplicate of another passage": 2,
        "empty": 1,
        "not English prose": 1,
    }
    records = pq.read_table(tmp_path / "run").to_pylist()
    notes = read_rows(tmp_path / "run" / "_rejects" / "input.jsonl")
    assert len(notes) == 5
    kept = {note["doc_id"]: note["kept_passage_id"] for note in notes if "kept_passage_id" in note}
    assert kept == dict.fromkeys("12", records[0]["passage_id"])
    dropped = read_rows(tmp_path / "run" / "_rejects" / "shard-0000000.jsonl")
    assert len(dropped) == sum(counts["dropped"].values()) > 0
    # The run lies inside its own input, and is not taken for added files.
    assert "already had 1 shard(s)" in skillqg(*arguments, "run/")[1].err
    assert "from 4 passage(s)" in skillqg(*arguments, "all.jsonl", "--keep-duplicates")[1].err


def test_a_dry_run_counts_and_writes_nothing(ask, tmp_path):
    error, printed = ask("run", "--dry-run")
    assert error is None
    assert printed.out.startswith("10 row(s) would give about 10 record(s)")
    assert not (tmp_path / "run").exists()


def test_a_total_is_spread_over_the_corpus_with_little_work(skillqg, tmp_path):
    rows = [{"id": n, "text": FACTS[n % len(FACTS)]} for n in range(200)]
    write_rows(tmp_path / "a.jsonl", rows)
    error, printed = skillqg(
        "generate", "a.jsonl", "-o", "out.jsonl", "--total", 4, "--keep-duplicates"
    )
    assert error is None
    assert [int(each["doc_id"]) // 50 for each in read_rows(tmp_path / "out.jsonl")] == [0, 1, 2, 3]
    assert "not needed for the total 19" in printed.err


@given(st.integers(1, 60), st.integers(1, 200))
def test_shares_add_up_and_differ_by_one_at_most(count, total):
    tally = Tally()
    found = list(shares(range(count), count, total, tally))
    owed = [share.questions for share in found]
    assert sum(owed) == total
    assert max(owed) - min(owed) <= 1
    held = [each for share in found for each in (share.passage, *share.spares)]
    assert held == sorted(set(held))
    assert len(held) + tally.skipped.total() == count
