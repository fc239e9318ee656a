import json
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillqg import QuestionGenerator, SkillQGError
from skillqg.datasets.sources import Source
from skillqg.discourse.treebanks import Treebank
from skillqg.models.generator import split_questions
from skillqg.models.tokenizer import Text
from skillqg.tally import Tally
from skillqg.text.detokenizing import Detokenized
from skillqg.text.sentences import Span
from tests.conftest import STORY, read_rows, write_rows

RAW = "\ufeffBecause the ford was deep , we did n't cross .\r\nThe café flooded . Its owner left town ."
EXPECTED = [
    ("Why didn't we cross?", "the ford was deep"),
    ("Why did its owner leave town?", "The café flooded"),
]
# Type, sense, Arg1, Arg2, connective
RELATIONS = [
    ("Explicit", "Contingency.Cause.Reason", "we did n't cross", "the ford was deep", "Because"),
    (
        "Implicit",
        "Contingency.Cause+Belief.Result+Belief ",
        "The café flooded",
        "Its owner left town",
        "",
    ),
    ("Implicit", "Contingency.Cause.NegResult", "we did n't cross", "The café flooded", ""),
    ("Implicit", "Expansion.Conjunction", "we did n't cross", "The café flooded", ""),
]


def place(piece):
    return [[RAW.index(piece), RAW.index(piece) + len(piece)]] if piece else []


def dotted(piece):
    return ";".join(f"{start}..{end}" for start, end in place(piece))


def pipe_line(count, fields):
    return "|".join(fields.get(index, "") for index in range(count))


def save(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes("\r\n".join(lines).encode())


def pdtb3(folder):
    save(folder / "raw" / "00" / "doc", [RAW])
    fields = (
        {0: t, 8: s, 14: dotted(a), 20: dotted(b), 1: dotted(c)} for t, s, a, b, c in RELATIONS
    )
    save(folder / "gold" / "00" / "doc", [pipe_line(34, each) for each in fields])


def pdtb2(folder):
    fields = (
        {
            0: t,
            1: "00",
            2: "01",
            11: s,
            22: dotted(a),
            24: a.replace(" n't", "n't"),
            32: dotted(b),
            34: b,
            3: dotted(c),
            5: c,
        }
        for t, s, a, b, c in RELATIONS
    )
    save(folder / "00" / "wsj_0001.pipe", [pipe_line(48, each) for each in fields])


def conll_without_text(folder):
    def part(piece):
        return {"RawText": piece.replace(" n't", "n't"), "CharacterSpanList": place(piece)}

    entries = (
        {
            "DocID": "doc",
            "Type": t,
            "Sense": [s],
            "Arg1": part(a),
            "Arg2": part(b),
            "Connective": part(c),
        }
        for t, s, a, b, c in RELATIONS
    )
    save(folder / "relations.json", map(json.dumps, entries))
    save(folder / "relations-no-senses.json", ['{"Type": ""}'])


def conll(folder):
    conll_without_text(folder)
    save(folder / "raw" / "doc", [RAW])


def disrpt(folder):
    first = "Because the ford was deep , we did n't cross ."
    second, third = "The café flooded .", "Its owner left town ."
    rows = [
        (
            "doc",
            "unit1_txt",
            "unit2_txt",
            "unit1_sent",
            "unit2_sent",
            "dir",
            "rel_type",
            "orig_label",
        ),
        (
            "doc",
            "Because the ford was deep ,",
            "we <*> did n't cross .",
            first,
            first,
            "1<2",
            "explicit",
            "contingency.cause.reason",
        ),
        ("doc", second, third, second, third, "1<2", "implicit", "contingency.cause.result"),
        ("doc", '" No', third, '" No', third, "1<2", "implicit", "expansion.conjunction"),
    ]
    save(folder / "doc.rels", ["\t".join(row) for row in rows])


def both_formats(folder):
    pdtb3(folder / "pdtb")
    disrpt(folder / "disrpt")


@pytest.mark.parametrize("write", [pdtb3, pdtb2, conll, conll_without_text, disrpt, both_formats])
def test_every_format_gives_the_same_questions(skillqg, tmp_path, write):
    write(tmp_path / "bank")
    error, printed = skillqg("why", "bank", "-o", "out.jsonl")
    assert error is None
    assert "could not use" not in printed.err
    rows = read_rows(tmp_path / "out.jsonl")
    assert [(row["question"], row["answer"]) for row in rows] == EXPECTED
    assert all(r["answer"] in r["passage"][r["evidence_start"] : r["evidence_end"]] for r in rows)
    for kind, (question, _) in zip(("explicit", "Implicit"), EXPECTED, strict=True):
        printed = skillqg("why", "bank", "--relations", kind)[1]
        assert (printed.out.count("Why"), question in printed.out) == (1, True)


def test_a_bad_line_or_a_missing_text_is_named(skillqg, tmp_path):
    pdtb3(tmp_path)
    gold = tmp_path / "gold" / "00" / "doc"
    causal = {0: "Explicit", 8: "Contingency.Cause.Reason", 20: "0..3"}
    bad = [
        "Explicit|cut",
        pipe_line(34, causal | {14: "5..999"}),
        pipe_line(34, causal | {14: "x"}),
    ]
    save(gold, [gold.read_text(), *bad])
    save(gold.with_name("orphan"), [gold.read_text()])
    error, printed = skillqg("why", ".")
    assert (error, printed.out.count("Why")) == (None, 2)
    for message in (
        "line 5: it has 2 fields",
        "line 6: its offsets lie",
        "line 7: malformed",
        "orphan: its text is missing",
    ):
        assert message in printed.err
    assert skillqg("why", gold)[1].out.count("Why") == 2


def test_plain_text_without_causes_is_an_error(skillqg, tmp_path):
    (tmp_path / "a.txt").write_text("The cat sat on the mat.")
    assert "no candidate passed" in skillqg("why", "a.txt")[0]
    assert "only explicit relations" in skillqg("why", "a.txt", "--relations", "implicit")[0]
    assert "no such file" in skillqg("why", "missing")[0]


def test_the_open_treebanks_are_read_whole(public_data):
    for name, counts in {"gum": (386, 211, 20), "ted-mdb": (24, 30, 8)}.items():
        tally = Tally()
        found = Counter(
            r.signal for r in Treebank(public_data / "discourse" / name).relations(tally)
        )
        assert (found["explicit"], found["implicit"], found["altlex"], tally.problems) == (
            *counts,
            [],
        )


def test_detokenizing():
    raw = """He ca n't pay $ 5 ( 10 % ) , " so - and - so " said . The boys ' dog cost .5 , too ."""
    assert (
        Detokenized(raw).text
        == """He can't pay $5 (10%), "so-and-so" said. The boys' dog cost .5, too."""
    )
    plain = "It cost - roughly - $ 5, she said. Fine."
    assert Detokenized(plain).text == plain


@given(st.lists(st.sampled_from([*"( ) , . - \" ' $ n't 's ab 7".split(), "\n"])), st.data())
def test_detokenized_spans_keep_their_characters(tokens, data):
    raw = " ".join(["a", ".", *tokens])
    span = Span(*sorted(data.draw(st.integers(0, len(raw))) for _ in range(2)))
    clean = Detokenized(raw)
    assert clean.span(span).of(clean.text).replace(" ", "") == span.of(raw).replace(" ", "")


def test_every_nth_document_can_be_held_out(tmp_path):
    for number in range(1, 5):
        (tmp_path / f"{number}.txt").write_text(
            f"The town lost {number} bridges because the river rose."
        )
    examples = Source(format="why", path=".", without_every=2).read(tmp_path)
    assert [each.question for each in examples] == [
        f"Why did the town lose {n} bridges?" for n in (1, 3)
    ]


@pytest.mark.parametrize(
    "row",
    [
        {
            "title": "ELI5: why is ice slippery?",
            "answers": {"text": ["[It](_URL_0_) melts. A bit. _URL_1_", "No."]},
        },
        {"question": "Why is ice slippery?", "answer": "It melts. A bit."},
        {
            "input": "Why is ice slippery?",
            "output": [{"provenance": []}, {"answer": "It melts. A bit."}],
        },
        {
            "dataset": "ELI5",
            "is_valid": True,
            "question": "Why is ice slippery?",
            "answer_paragraph": "It melts. A bit.",
        },
    ],
)
def test_eli5_layouts(tmp_path, row):
    machine = {"dataset": "ELI5_MODEL", "question": "Why?", "answer_paragraph": "So."}
    write_rows(
        tmp_path / "eli5.jsonl", [row, machine, {"question": "Tides", "answer": "The moon."}]
    )
    (example,) = Source(format="eli5", path="eli5.jsonl").read(tmp_path)
    assert example[:4] == ("It melts. A bit.", "Why is ice slippery?", "It melts.", "analyze")
    write_rows(tmp_path / "eli5.jsonl", [{"text": "Ice."}])
    with pytest.raises(SkillQGError, match="line 1: not an ELI5 row"):
        Source(format="eli5", path="eli5.jsonl").read(tmp_path)


def test_beams_are_split_without_repeats_or_unfinished_questions():
    beams = [
        Text("Who came? Why now?? What did", -1, 9, False),
        Text("why now? When?", -2, 5, True),
    ]
    assert [each.text for each in split_questions(beams)] == ["Who came?", "Why now?", "When?"]


def test_the_discourse_model_gets_its_answers_from_the_answering_model():
    generator = QuestionGenerator("discourse")
    pairs = generator.generate(STORY)
    assert pairs
    assert all(pair.question.endswith("?") and pair.answer in pair.evidence for pair in pairs)
    with pytest.raises(SkillQGError, match="asks only remember and analyze"):
        generator.generate(STORY, "create")
