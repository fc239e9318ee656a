import csv
import sqlite3
from collections import Counter
from contextlib import closing
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillqg.errors import SkillQGError
from skillqg.review.desk import Desk
from skillqg.review.drawing import Draw
from skillqg.review.report import make_report
from skillqg.review.store import Store
from skillqg.review.study import Request, open_study
from skillqg.review.systems import Output
from skillqg.review.tasks import Task
from skillqg.tally import Tally
from tests.review.studies import DAM, FERRY, NEW, OLD, make_study, number_of, row, write_systems


def many(word, count=40):
    return [row(f"Bell {n} rang.", f"{word} rang {n}?", f"bell {n}") for n in range(count)]


def questions(item):
    return [side.question for side in item.shown.sides]


def test_the_default_is_every_task_that_the_inputs_allow(tmp_path):
    both = make_study(tmp_path / "both")
    assert both.item_counts() == {"compare": 2, "quality": 5, "skill": 5, "knowledge": 1}
    assert both.plan.systems[1].identical_pairs == 1
    shared = both.items[number_of(both, "quality", "Who ran the ferry?")]
    assert [origin.system for origin in shared.origins] == ["oldsystem", "newsystem"]
    assert make_study(tmp_path / "one", bells=many("What")).plan.tasks == ["quality"]


def test_the_seed_draws_the_sample_and_sides_which_are_even(tmp_path):
    systems = dict(base=many("What"), one=many("Which")[::-1], two=many("Who"))
    first, again, other = (
        make_study(tmp_path / name, sample=10, seed=seed, **systems)
        for name, seed in (("first", 1), ("again", 1), ("other", 2))
    )
    assert first.items == again.items != other.items
    pairs = [item for item in first.items.values() if item.task == "compare"]
    sides = Counter(tuple(origin.system for origin in item.origins) for item in pairs)
    assert sides == {("base", "one"): 5, ("one", "base"): 5, ("base", "two"): 5, ("two", "base"): 5}
    word_of = dict(base="What", one="Which", two="Who")
    for item in first.items.values():
        assert [q.split()[0] for q in questions(item)] == [word_of[o.system] for o in item.origins]
    assert len({item.shown.sentences[0] for item in first.items.values()}) == 10


def test_pairs_share_an_answer_where_they_can_and_a_passage_always(tmp_path):
    ours = [row(FERRY, "Sold what?", "it"), row(FERRY, "Who?", "Ines"), row(DAM, "Alone?", "x")]
    spaced = FERRY.lower().replace(".", " .")
    theirs = [row(spaced, "who ?", "ines"), row(spaced, "when ?", "later")]
    store = make_study(tmp_path, [Task.COMPARE], ours=ours, theirs=theirs)
    found = {frozenset(questions(item)) for item in store.items.values()}
    assert found == {frozenset(["Who?", "who ?"]), frozenset(["Sold what?", "when ?"])}
    assert {"".join(item.shown.sentences) for item in store.items.values()} == {FERRY}


def test_answers_are_hidden_if_a_system_has_none(tmp_path):
    store = make_study(tmp_path, ours=OLD, theirs=[{"context": FERRY, "Question": "Who sold it?"}])
    assert {side.answer for item in store.items.values() for side in item.shown.sides} == {""}


@given(st.text('Ab.? \n"🌧', min_size=1).filter(str.strip))
def test_the_sentences_make_up_the_passage(passage):
    output = Output(passage, "Why?", "", "", None, None)
    (item,) = Draw({"one": [output]}, 1, 0).items([Task.QUALITY])
    assert "".join(item.shown.sentences) == passage.strip()


def test_a_run_folder_and_a_spreadsheet_are_one_system_each(tmp_path):
    (tmp_path / "run" / "_rejects").mkdir(parents=True)
    (tmp_path / "run" / "_manifest.json").write_text("{}")
    for name, rows in (("0", NEW[:2]), ("1", NEW[2:]), ("_rejects/0", OLD)):
        pq.write_table(pa.Table.from_pylist(rows), tmp_path / "run" / f"{name}.parquet")
    with (tmp_path / "mine.csv").open("w", newline="") as file:
        rows = [
            [FERRY, "Who?", "Ines"],
            [FERRY, " ", "x"],
            ["", "", ""],
            ["a " * 10_001, "Q?", "a"],
        ]
        csv.writer(file).writerows([["Context", "Question", "Answer"], *rows])
    tally, inputs = Tally(), [str(tmp_path / "run"), str(tmp_path / "mine.csv")]
    store = open_study(tmp_path / "new" / "a?b#.db", Request(inputs), tally)
    assert [(each.name, each.rows) for each in store.plan.systems] == [("run", 3), ("mine", 1)]
    assert tally.skipped == {"no passage or question": 1, "over 20,000 characters": 1}
    assert store.items[number_of(store, "skill", NEW[2]["question"])].origins[0].evidence == [1]
    assert [each.name for each in (tmp_path / "new").iterdir()] == ["a?b#.db"]


@pytest.mark.parametrize(
    ("rows", "tasks", "message"),
    [
        ([{"passage": DAM}], (), "line 1: no column 'question'"),
        ([row(DAM, None)], (), "no row has a passage and a question"),
        ([row(DAM, "Why?", skill="guess")], (), "line 1: unknown skill 'guess'"),
        ([row(DAM, "Why?", evidence_start="a", evidence_end=2)], (), "offsets are not numbers"),
        (OLD, [Task.COMPARE], "needs two inputs"),
        (OLD, [Task.KNOWLEDGE], "no row has a 'knowledge' column"),
    ],
)
def test_bad_input_is_named_and_leaves_no_study(tmp_path, rows, tasks, message):
    with pytest.raises(SkillQGError, match=message):
        make_study(tmp_path, tasks, mine=rows)
    assert not (tmp_path / "review.db").exists()


def test_other_skill_labels_do_not_matter_to_other_tasks(tmp_path):
    assert make_study(tmp_path, [Task.QUALITY], mine=[row(DAM, "Why?", skill="guess")]).items


def test_reopening_keeps_the_judgements_and_refuses_any_change(tmp_path):
    store = make_study(tmp_path, [Task.SKILL, Task.QUALITY], sample=2, seed=3)
    Desk(store, "one").judge(1, "category", "good")
    before, inputs = store.path.read_bytes(), write_systems(tmp_path)
    moved = write_systems(tmp_path, moved=OLD, newsystem=NEW)
    for request in (Request(inputs, [Task.QUALITY, Task.SKILL], 2, 3), Request(moved), Request()):
        assert Desk(open_study(store.path, request, Tally()), "one").entries()[0].done
    for request, message in (
        (
            Request(write_systems(tmp_path, oldsystem2=OLD[:2], newsystem=NEW)),
            "oldsystem2.jsonl is not",
        ),
        (Request(inputs[::-1]), "in the order oldsystem, newsystem"),
        (Request(inputs[:1]), "has 2 input"),
        (Request(inputs[:1] * 2), "named twice"),
        (Request(inputs, [Task.SKILL]), "--tasks quality,skill"),
        (Request(inputs, sample=5), "--sample 2"),
        (Request(inputs, seed=0), "--seed 3"),
    ):
        with pytest.raises(SkillQGError, match=message):
            open_study(store.path, request, Tally())
    assert store.path.read_bytes() == before


def run_sql(path, script):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(script)
    return path


def test_a_file_that_is_not_a_study_is_left_alone(tmp_path):
    inputs = write_systems(tmp_path)
    newer = run_sql(make_study(tmp_path).path, "UPDATE study SET format_version = 2")
    for path, message in (
        (Path(inputs[0]), "file is not a database"),
        (run_sql(tmp_path / "other.db", "CREATE TABLE items (name)"), "another program's"),
        (newer, "newer format 2; upgrade"),
    ):
        before = path.read_bytes()
        with pytest.raises(SkillQGError, match=message):
            open_study(path, Request(inputs), Tally())
        assert path.read_bytes() == before


def test_format_1_opens_reports_and_takes_more_judgements(tmp_path):
    dump = Path(__file__).with_name("version-1.sql").read_text(encoding="utf-8")
    store = Store(run_sql(tmp_path / "old.db", dump))
    report = make_report(store)
    assert report.compare["new"]["grammaticality"].wins.value == 1
    assert report.quality["old"].grades["almost good"].value == 1
    assert (report.skill["new"].accuracy.value, report.skill["new"].evidence_f1) == (1, 1)
    assert report.knowledge["new"]["relevant"].value == 0
    disputed = number_of(store, "quality", "Who did ran ferry?")
    assert Desk(store, "one").sheet(disputed).locked
    assert not Desk(store, "three").judge(disputed, "category", "vague").missing


def test_format_1_knows_its_inputs_again(tmp_path):
    dump = Path(__file__).with_name("version-1.sql").read_text(encoding="utf-8")
    (tmp_path / "old.csv").write_bytes(
        b"passage,question,answer\nInes ran the ferry. It sank.,Who did ran ferry?,Ines\n"
    )
    (tmp_path / "new.csv").write_bytes(
        b"passage,question,answer,skill,knowledge,evidence_start,evidence_end\n"
        b"Ines ran the ferry. It sank.,Who ran the ferry?,Ines,remember,A ferry is a boat.,0,19\n"
    )
    request = Request([str(tmp_path / "old.csv"), str(tmp_path / "new.csv")])
    assert len(open_study(run_sql(tmp_path / "old.db", dump), request, Tally()).items) == 6
