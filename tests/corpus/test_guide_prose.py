"""What guides and manuals hold besides paragraphs: lists, tables, numbered titles, references."""

import docx
import pytest
from docx.oxml.ns import qn

from skillqg.corpus.prose import Block, is_sentence, sentences_only
from tests.corpus.test_formats import FIRST, SECOND, saved
from tests.corpus.test_reading import read


def kept(*texts, pages=()):
    return [each.text for each in sentences_only(Block(text, pages=pages) for text in texts)]


def sections_of(path, content):
    return [(each.location, each.text.split("\n\n")) for each in read(path, content)[0]]


@pytest.mark.parametrize("text", ["12.75", "over $40,000", "Built 2020-01-02"])
def test_a_number_does_not_end_a_sentence(text):
    assert not is_sentence(text)


@pytest.mark.parametrize("text", ["It fell in 1990.", "It fell.12", "It fell.”3,4", "Rain; or"])
def test_a_note_number_or_a_conjunction_may_follow_the_stop(text):
    assert is_sentence(text)


@pytest.mark.parametrize(
    "text",
    [
        "§ 12.4 Spillway repairs.",
        "Section 9. May I fish here?",
        "3.1 Who owns the dam? 3.2 Who pays for it?",
        "Quill, Mara J. (1994). Lamps of the north. Tern Press.",
        "Quill, Mara. Lamps of the North, Tern Press, 1994.",
    ],
)
def test_numbered_titles_and_stray_references_are_left_out(text):
    assert kept(FIRST, text, SECOND) == [FIRST, SECOND]


@pytest.mark.parametrize(
    "text",
    [
        "§ 12.4 The keeper must clear the spillway.",
        "3.1 Rent is due.",
        "Yes, Mara. It was in May, 1994, that the dam burst.",
        "Quill (1994) wrote about lamps.",
    ],
)
def test_prose_that_looks_like_them_stays(text):
    assert kept(text) == [text]


def test_a_list_keeps_its_short_items():
    items = ["You must bring:", "A lamp,", "A rope, and", "A map."]
    assert kept(*items, "Other things") == items
    steps = ["Walk to the top of the dam", "Open the gate"]
    assert kept(*steps) == steps
    assert kept(*steps, pages=((0, 1),)) == steps[:1]


def test_a_word_table_keeps_its_lists_and_loses_its_fragments(tmp_path):
    document = docx.Document()
    cells = document.add_table(1, 4).rows[0].cells
    texts = ["If the water is …", "let out at once.", "rsync copies it. Run it.", "Bring these:"]
    for cell, text in zip(cells, texts, strict=True):
        cell.text = text
    cells[3].add_paragraph("A lamp")._p.get_or_add_pPr().get_or_add_numPr()
    assert sections_of(tmp_path / "a.docx", saved(document)) == [(None, [*texts[2:], "A lamp"])]


def test_a_bold_first_line_in_word_is_a_heading(tmp_path):
    document = docx.Document()
    for bold, rest in [("The dam", f"\n{FIRST}"), ("Refunds", " are slow.")]:
        paragraph = document.add_paragraph()
        paragraph.add_run(bold).bold = True
        paragraph.add_run(rest)
    assert sections_of(tmp_path / "a.docx", saved(document)) == [
        ("The dam", [FIRST, "Refunds are slow."])
    ]


@pytest.mark.parametrize("off", ["0", "false", "off"])
def test_word_text_may_say_that_it_is_neither_hidden_nor_bold(tmp_path, off):
    document = docx.Document()
    texts = [FIRST, "Let the water out through the lower gate"]
    for text in texts:
        font = document.add_paragraph().add_run(text).font
        font.hidden = font.bold = False
        for switch in font.element.rPr:
            switch.set(qn("w:val"), off)
    document.add_paragraph().add_run("Nobody is meant to see this.").font.hidden = True
    assert sections_of(tmp_path / "a.docx", saved(document)) == [(None, texts)]


def test_markdown_keeps_a_checklist_under_its_bold_heading(tmp_path):
    text = """**Before you open the gate**\n\n**Take care.**\n
<div><input type="checkbox" id="a"><label for="a">Is the spillway clear?</label></div>"""
    assert sections_of(tmp_path / "a.md", text) == [
        ("Before you open the gate", ["Take care.", "Is the spillway clear?"])
    ]
