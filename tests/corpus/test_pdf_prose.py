import pytest

from tests.corpus.test_formats import pdf
from tests.corpus.test_reading import read

PLAIN, BOLD, FIXED = range(3)
OPEN = "The keeper of the dam walked along the top of the wall"
CLOSED = "She found no cracks at all in her forty years of work."


def rows(*texts, x=72, y=700, font=PLAIN, size=10):
    return [(x, y - 12 * n, font, size, text) for n, text in enumerate(texts)]


@pytest.fixture
def paragraphs(tmp_path):
    """Each document opens with a paragraph that sets its type size, line width and leading."""
    opening = rows(*["and the river ran on down the valley, as it had always"] * 5, "done.")

    def paragraphs(*pages):
        documents, _ = read(tmp_path / "a.pdf", pdf([opening, *pages]))
        return [text for each in documents for text in each.text.split("\n\n")][1:]

    return paragraphs


def test_a_table_is_left_out(paragraphs):
    table = [
        *rows("Name of dam", "Upper weir", "Lower weir", "Mill pond", y=670),
        *rows("height in feet", "about 12", "about 30", "not known", x=250, y=670),
    ]
    table.sort(key=lambda cell: -cell[1])
    page = rows(CLOSED) + table + rows("Then it burst.", y=600)
    assert paragraphs(page) == [CLOSED, "Then it burst."]


def test_a_list_with_tabs_is_no_table(paragraphs):
    items = ["Shut the gate.", "Drain the pond.", "Mend the wall."]
    cells = zip(rows("1.", "2.", "3."), rows(*items, x=108), strict=True)
    assert paragraphs([cell for row in cells for cell in row]) == [
        f"{n}. {item}" for n, item in enumerate(items, 1)
    ]


def test_a_sentence_goes_on_after_a_page_with_a_figure(paragraphs):
    figure = rows("Spillway", y=500, size=14) + rows("Figure 1: The dam", y=300)
    assert paragraphs(rows(OPEN, y=100), figure, rows("every day.")) == [f"{OPEN} every day."]


@pytest.mark.parametrize(("font", "end"), [(PLAIN, "[1902-1942]."), (FIXED, "wall.txt.")])
def test_a_sentence_keeps_a_last_line_that_looks_like_code(paragraphs, font, end):
    page = rows(OPEN) + rows(end, y=688, font=font) + rows("print it.", y=676, font=FIXED)
    assert paragraphs(page) == [f"{OPEN} {end}"]


def test_a_link_is_joined_only_where_it_was_broken(paragraphs):
    lines = [
        f"{OPEN} at https://example.",
        "org/dam and then she wrote it all up at www.water-",
        "fall.example and sent a copy to www.waterfall.example.",
    ]
    assert paragraphs(rows(*lines, CLOSED)) == [f"{''.join(lines)} {CLOSED}"]


def test_a_link_in_brackets_ends_a_short_line(paragraphs):
    lines = ["She wrote it all up for the town", "(https://example.org)."]
    assert paragraphs(rows(*lines)) == [" ".join(lines)]


def test_an_underscore_drawn_as_a_rule_is_read(tmp_path):
    content = pdf([rows("Open the dam") + rows("height file.", x=133)])
    content = content.replace(b"\nendstream", b"\n128.5 699.8 4 0.4 re f\nendstream")
    documents, _ = read(tmp_path / "a.pdf", content)
    assert [each.text for each in documents] == ["Open the dam_height file."]


def test_a_citation_that_opens_with_see_stays(paragraphs):
    assert paragraphs(rows("It burst [2]. See [3] for more.")) == ["It burst. See [3] for more."]


def test_an_item_that_fills_its_line_ends_at_the_next_number(paragraphs):
    items = [f"1. {OPEN}; or", "2. She stayed at home."]
    assert paragraphs(rows(*items)) == items


def test_a_hanging_indent_does_not_start_a_paragraph(paragraphs):
    page = rows(CLOSED) + rows(OPEN, "every day.", x=96, y=688)
    assert paragraphs(page) == [f"{CLOSED} {OPEN} every day."]


def test_a_label_in_lower_case_does_not_join_the_item_above(paragraphs):
    item = "she mends the old wall"
    assert paragraphs(rows(f"1. {item}") + rows("tools", y=670)) == [f"1. {item}"]


@pytest.mark.parametrize(("x", "lead"), [(103, ""), (100.3, "Upper ")])
def test_bold_words_are_a_heading_only_before_a_wider_space(paragraphs, x, lead):
    page = rows("Upper ", font=BOLD, x=71) + rows(CLOSED, x=x)
    assert paragraphs(page) == [lead + CLOSED]


@pytest.mark.parametrize("heading", ["3.3 Mending the dam.", "The First Rule Is. . ."])
def test_some_headings_end_in_a_full_stop(paragraphs, heading):
    assert paragraphs(rows(heading, font=BOLD, y=730) + rows(CLOSED)) == [CLOSED]


def test_small_type_under_a_heading_is_no_footnote(paragraphs):
    page = rows("Summary", font=BOLD, size=14, y=730) + rows(CLOSED, size=8)
    assert paragraphs(page) == [CLOSED]


def test_a_note_in_full_size_type_is_left_out(paragraphs):
    # The standard encoding has the double dagger at octal 263.
    assert paragraphs(rows(r"\263 These authors did equal work.", y=730) + rows(CLOSED)) == [CLOSED]
