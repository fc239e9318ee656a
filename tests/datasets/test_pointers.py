import pytest

from skillqg.datasets.corruption import corrupted
from skillqg.datasets.example import Example
from skillqg.datasets.pointers import KINDS, read_pointers
from skillqg.datasets.sources import Source
from skillqg.errors import SkillQGError
from skillqg.records import stable_id
from skillqg.skills import Skill
from tests.conftest import ROOT, read_rows, write_rows

PASSAGE = "Zoë rang the bell.\n\nThe dam burst."
PAIRS = ROOT / "jobs" / "pairs"


def pointers(folder):
    source = "Skip this. Zoë *rang*{: .term} the\r\nbell.\r\n\r\nThe dam burst.".encode()
    (folder / "book.md").write_bytes(source)
    pairs = [
        {"kind": "factoid", "question": "Who rang the bell?", "answer": [0, 3]},
        {"skill": "analyze", "question": "Why did it burst?", "answer": [9, 17], "fault": "wrong"},
    ]
    place = {"file": "book.md", "start": 11, "end": len(source), "encoding": "utf-8"}
    return write_rows(
        folder / "pointers.jsonl", [place | {"digest": stable_id(PASSAGE), "pairs": pairs}]
    )


def test_pointers_give_their_passage_and_bad_pairs_only_to_a_verifier(tmp_path):
    source = Source(format="pointers", path=str(pointers(tmp_path)))
    good = Example(PASSAGE, "Who rang the bell?", "Zoë", Skill.REMEMBER)
    bad = Example(PASSAGE, "Why did it burst?", "the bell", Skill.ANALYZE, sound=False)
    assert source.read(tmp_path) == [good]
    assert source.read(tmp_path, with_bad_pairs=True) == [good, bad]
    (tmp_path / "book.md").write_text("Another edition altogether, with other words in it.")
    with pytest.raises(SkillQGError, match="not the version that it points to"):
        source.read(tmp_path)


def test_corrupted_pairs_differ_from_every_good_one():
    facts = [
        ("Who did Mara wake at night?", "her nephew"),
        ("What did Tobin ring in the village?", "the bell"),
    ]
    examples = [Example(f"Tale {n}", *fact, Skill.REMEMBER) for n in range(30) for fact in facts]
    bad = {(each.question, each.answer) for each in corrupted(examples) if not each.sound}
    assert bad.isdisjoint(facts)
    assert {("Who did Tobin wake at night?", "her nephew"), (facts[0][0], "the bell")} <= bad


def test_the_shipped_pairs_have_every_kind():
    kinds = [
        pair["kind"] for row in read_rows(PAIRS / "written-train.jsonl") for pair in row["pairs"]
    ]
    assert set(kinds) == set(KINDS)


def test_the_shipped_pairs_point_into_the_public_data(public_data):
    train, validation = (
        {
            each.passage
            for file in PAIRS.glob(f"*-{split}.jsonl")
            for each in read_pointers(file, public_data)
        }
        for split in ("train", "validation")
    )
    assert len(train) > len(validation) > 0
    assert train.isdisjoint(validation)
