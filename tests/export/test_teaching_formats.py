import json
import shutil
import subprocess
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import lxml.html
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree

from skillqg.errors import SkillQGError
from skillqg.export.catalogue import FORMATS, export_bytes
from skillqg.export.quiz import Item, Kind, one_line
from tests.browser import browser, page  # noqa: F401
from tests.export.samples import (
    AWKWARD,
    AWKWARD_CHOICE,
    CHOICE,
    FORMULA,
    KEPT,
    QUESTIONS,
    RULE,
    SHORT,
    STORY,
    exported,
    record,
)

any_text = st.text(
    st.characters(codec="utf-8") | st.sampled_from("\\{}~=#:<&\n\0"), min_size=1
).filter(str.strip)


def shown(html):
    """The text of each paragraph, as a browser would show it."""
    return [
        each.text_content() for each in lxml.html.fromstring(f"<div>{html}</div>").iter("p", "li")
    ]


def unzipped(path):
    shutil.unpack_archive(path, folder := path.with_suffix(""), "zip")
    return folder


@pytest.mark.parametrize(
    ("skill", "answer", "accepted"),
    [
        (
            "remember",
            "the miller’s son.",
            ["the miller’s son.", "the miller's son", "miller's son"],
        ),
        ("remember", "3,000", ["3,000", "3000"]),
        ("remember", "a very old oak tree", None),
        ("remember", "2*3", None),
        ("evaluate", "sad", None),
    ],
)
def test_only_a_short_fact_is_marked_by_machine(skill, answer, accepted):
    item = Item(1, record(STORY, "What?", answer, skill), [])
    assert (item.accepted_answers if item.kind is Kind.SHORT_ANSWER else None) == accepted


def test_csv_opens_as_text_with_the_teachers_columns(tmp_path):
    path = exported(tmp_path, "csv")
    table = pd.read_csv(path, dtype=str, keep_default_na=False)
    assert path.read_bytes().startswith(b"\xef\xbb\xbf")
    assert not any(cell.startswith(tuple("=+-@")) for cell in table.values.flat)
    assert list(table.loc[4, ["question", "answer", "evidence"]]) == [
        f"'{FORMULA}",
        AWKWARD,
        f"'{RULE}",
    ]
    assert list(table["sample_answer"]) == ["no", "no", "no", "yes", "no", "no"]
    assert table["reading_grade"][3] == "5.9"


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_workbook_holds_text_as_text(tmp_path):
    calamine = pytest.importorskip("python_calamine")
    odd = ["#N/A", "1-2", " 007 ", "bell\x07 _x0041_\r\n"]
    path = exported(tmp_path, "xlsx", [*QUESTIONS, *(record(STORY, "What?", each) for each in odd)])
    header, *cells = calamine.load_workbook(path).get_sheet_by_index(0).to_python()
    rows = [dict(zip(header, each, strict=True)) for each in cells]
    assert [row["answer"] for row in rows] == [*(each.answer for each in QUESTIONS), *odd]
    assert (
        rows[4]["question"],
        rows[4]["doc_id"],
        rows[3]["sample_answer"],
        rows[3]["reading_grade"],
    ) == (FORMULA, "007", "yes", 5.9)
    assert tuple(rows[5][f"choice_{letter}"] for letter in "abcd") == AWKWARD_CHOICE.choices
    assert {cell.data_type for row in openpyxl.load_workbook(path).active for cell in row} == {
        "s",
        "n",
    }


def test_a_cell_that_excel_would_cut_is_refused():
    assert export_bytes([record("a" * 32_767, "What?", "a")], "xlsx", "").content
    with pytest.raises(SkillQGError, match="question 2: its passage is longer than the 32,767"):
        export_bytes([SHORT, record("a" + "🌊" * 16_384, "What?", "a", evidence="a")], "xlsx", "")


def test_reading_stops_at_a_formats_limit():
    questions = iter(QUESTIONS)
    with (
        pytest.raises(SkillQGError, match="at most 2 questions"),
        replace(FORMATS["qti"], limit=2).gathered(questions),
    ):
        pass
    assert len(list(questions)) == len(QUESTIONS) - 3


@pytest.mark.filterwarnings("ignore::SyntaxWarning", "ignore::DeprecationWarning")
def test_qti_is_read_by_pyslet(tmp_path):
    packaging = pytest.importorskip("pyslet.imscpv1p2")
    from pyslet.qtiv1 import common, item, xml

    folder = unzipped(exported(tmp_path, "qti", title="Ships & <lights>"))
    (resource,) = packaging.ContentPackage(str(folder)).manifest.root.Resources.Resource
    assert resource.type == "imsqti_xmlv1p2"
    document = xml.QTIDocument()
    document.read(src=(folder / str(resource.File[0].href)).read_bytes())
    assessment = document.root.Assessment
    items = assessment.SectionMixin[0].SectionItemMixin
    assert (assessment.title, items[3].title) == (
        "Ships & <lights>",
        "Q0004 (create, reading grade 5.9, sample answer)",
    )

    def within(element, kind):
        return list(element.find_children_depth_first(kind))

    def text(element):
        return shown("".join(each.get_value() for each in within(element, common.MatText)))

    def right(each):
        labels = {
            label.ident: text(label)[0]
            for label in within(each.Presentation, item.ResponseLabel)
            if text(label)
        }
        return [
            labels.get(test.get_value(), test.get_value())
            for test in within(each.ResProcessing[0], common.VarEqual)
        ]

    assert list(map(right, items)) == [
        ["Port Ellen"],
        ["the lighthouse", "lighthouse"],
        [],
        [],
        [],
        [AWKWARD],
    ]
    assert text(items[0].Presentation) == [*STORY.split("\n\n"), CHOICE.question, *CHOICE.choices]
    assert text(items[4].Presentation)[-1] == FORMULA
    assert text(items[4].ItemFeedback[0]) == [f"Answer: {AWKWARD}", f"Evidence: “{RULE}”"]


@settings(max_examples=25)
@given(any_text)
def test_any_text_gives_well_formed_qti(tmp_path_factory, text):
    path = exported(
        tmp_path_factory.mktemp("qti"),
        "qti",
        [record(text, text, text, choices=(text, f"not {text}"))],
        text,
    )
    with zipfile.ZipFile(path) as archive:
        _, quiz = (etree.fromstring(archive.read(name)) for name in archive.namelist())
    assert shown(quiz.findtext(".//{*}response_label//{*}mattext")) == [one_line(text)]


def test_qti_identifiers_follow_the_content():
    first, again, other = (
        export_bytes(each, "qti", "Quiz").content for each in (QUESTIONS, QUESTIONS, QUESTIONS[1:])
    )
    assert first == again
    assert first[first.rindex(b"/q") :][:22] != other[other.rindex(b"/q") :][:22]


def test_gift_is_read_by_gift_pegjs(tmp_path):
    library = Path(sys.prefix, "node_modules", "gift-pegjs")
    if not (library.is_dir() and shutil.which("node")):
        pytest.skip("run: npm install --no-save --prefix .venv gift-pegjs")
    script = "console.log(JSON.stringify(require(process.argv[1]).parse(fs.readFileSync(process.argv[2], 'utf8'))))"
    command = ["node", "-e", script, library, exported(tmp_path, "gift", title="Unit 1/2")]
    category, *questions = json.loads(subprocess.check_output(command))
    assert category["title"] == "Unit 1//2"
    assert [each["type"] for each in questions] == ["MC", "Short", "Essay", "Essay", "Essay", "MC"]
    assert [each["stem"]["text"] for each in questions] == [
        f"{q.passage}\n\n{q.question}" for q in QUESTIONS
    ]
    choices = [(each["text"]["text"], each["isCorrect"]) for each in questions[5]["choices"]]
    assert choices == [(each, each == AWKWARD) for each in AWKWARD_CHOICE.choices]
    assert questions[3]["globalFeedback"]["text"].startswith("Sample answer: She will mend it.")


@pytest.mark.filterwarnings("ignore:The inplace keyword")
def test_an_anki_deck_is_read_by_ankipandas(tmp_path, monkeypatch):
    ankipandas = pytest.importorskip("ankipandas")
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(scratch))
    collection = ankipandas.Collection(unzipped(exported(tmp_path, "anki")) / "collection.anki2")
    notes = collection.notes
    assert list(collection.cards["cdeck"]) == ["Lighthouses"] * len(QUESTIONS)
    assert [shown(f"<p>{fields[0]}</p>") for fields in notes["nflds"]] == [
        [q.question] for q in QUESTIONS
    ]
    _, choices, answer, _, passage, *_ = notes["nflds"].iloc[5]
    assert shown(f"{choices}<p>{answer}</p>") == [*AWKWARD_CHOICE.choices, f"C. {AWKWARD}"]
    assert "[sound:" not in passage and "[sound:" in shown(passage)[0]
    assert notes["ntags"].iloc[3] == ["skill::create", "grade::6", "sample-answer"]
    assert not list(scratch.iterdir())


def test_the_worksheet_hides_what_its_key_shows(tmp_path, page):  # noqa: F811
    folder = unzipped(exported(tmp_path, "worksheet", title="<script>alert(1)</script>"))
    questions = [each.question for each in QUESTIONS]

    page.goto((folder / "questions.html").as_uri())
    assert page.inner_text("h1") == "<script>alert(1)</script>"
    assert page.locator(".question").all_inner_texts() == questions
    assert page.locator(".choices li").all_inner_texts() == [
        *CHOICE.choices,
        *AWKWARD_CHOICE.choices,
    ]
    assert page.locator(".passage").count() == 2
    assert "Reading grade 5.9 · Answers may vary" in page.inner_text("body")
    assert "mend it" not in page.content()

    page.goto((folder / "key.html").as_uri())
    assert page.locator(".question").all_inner_texts() == questions
    assert page.locator(".answer").all_inner_texts() == [each.answer for each in QUESTIONS]
    assert page.locator("blockquote").all_inner_texts() == [each.evidence for each in QUESTIONS]
    assert f"Answer: B. Port Ellen\n\n{KEPT}" in page.inner_text("body")
    assert "Sample answer: She will mend it." in page.inner_text("body")
    assert page.locator(".questions").last.get_attribute("start") == "5"
