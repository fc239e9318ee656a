import pytest

from tests.corpus.test_reading import read

PROSE = "The dam burst in the night."


@pytest.fixture
def sections(tmp_path):
    def of(markup):
        documents, _ = read(tmp_path / "book.html", markup)
        return [(document.location, document.text) for document in documents]

    return of


def test_a_footnote_inside_a_paragraph_is_left_out(sections):
    markup = "<p>It burst. [Footnote: Or it\nleaked.—ED.] We ran [sic] home.</p>"
    assert sections(markup) == [(None, "It burst. We ran [sic] home.")]


def test_no_break_spaces_that_indent_are_left_out(sections):
    markup = "<p>&nbsp;The water rose,<br>&nbsp;&nbsp;&nbsp;And Mr.&nbsp;Lee ran.</p>"
    assert sections(markup) == [(None, "The water rose, And Mr.\xa0Lee ran.")]


def test_a_quotation_set_as_a_heading_stays_in_the_prose(sections):
    markup = f"<h2>One</h2><p>It read:</p><h3>“KEEP OUT”</h3><p>{PROSE}</p>"
    markup += f"<h2>“Two”</h2><p>It had these parts:</p><h3>Walls</h3><p>{PROSE}</p>"
    assert sections(markup) == [
        ("One", f"It read:\n\n“KEEP OUT”\n\n{PROSE}"),
        ("“Two”", "It had these parts:"),
        ("Walls", PROSE),
    ]


@pytest.mark.parametrize(
    ("second", "location"), [("by Ann Lee", "The Dam"), ("By Night", "By Night")]
)
def test_a_byline_is_not_a_location(sections, second, location):
    assert sections(f"<h1>The Dam</h1><h2>{second}</h2><p>{PROSE}</p>") == [(location, PROSE)]


def test_a_signature_is_left_out(sections):
    markup = "<p>The dam burst<br>in May, 1889.</p><p>Ann Lee<br>Boston, May, 1901.</p>"
    assert sections(markup) == [(None, "The dam burst in May, 1889.")]
