import gzip
import io
import json
import sys
import zipfile
from datetime import datetime

import docx
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillqg.corpus import contents
from skillqg.corpus.documents import read_documents
from skillqg.corpus.formats.html import markup_blocks
from skillqg.corpus.language import reason_to_skip
from skillqg.corpus.passages import cut_passages
from skillqg.corpus.unwrapping import Unwrapper
from skillqg.tally import Tally
from tests.corpus.test_reading import read

FIRST, SECOND = (
    "Zoë’s dam burst — nobody had cleared its spillway.",
    "Refunds take 5 days & cost £2.",
)
EXPECTED = [("The dam", FIRST), ("Refunds", SECOND)]
HTML = """<html><head><title>A site</title><style>p {}</style></head><body>
<nav><p>Go to the home page of this site.</p></nav><div class="cookie-banner">We use cookies here.</div>
<h2>Contents</h2><ul><li><a href="#a">The dam, and what became of it.</a></li></ul>
<h2>The dam</h2><p>Zoë’s <b>dam</b> burst — nobody<span class="pagenum">[12]</span> had
cleared its spillway.<sup><a href="#n">1</a></sup></p><pre>print("Some code here.")</pre>
<script>alert("Hello there.")</script><p hidden>Nobody is meant to see this.</p>
<figure><figcaption>The dam as it was before.</figcaption></figure><table><tr><td>12</td><td>Tons of water</td></tr></table>
<h2>Refunds</h2><p>Refunds take 5 days &amp; cost &pound;2.</p>
<h2>References</h2><h3>Books</h3><p>Some book about dams was read.</p><footer>All rights are reserved.</footer></body></html>"""
MARKDOWN = """---\ntitle: "The dam"\nlayout: page\n---\n
Zoë’s **dam**{: .term} burst — [nobody](https://example.org) had
cleared its spillway.[^1]\n\n![A picture of the dam.](a.png)\n\n```\nprint("Some code here.")\n```\n
## Refunds\n\nRefunds take 5 days & cost £2.\n\n[^1]: A note about the dam.\n"""


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


def saved(document):
    document.save(content := io.BytesIO())
    return content.getvalue()


def epub():
    first, second = HTML.split("<h2>Refunds")
    items = '<item id="b" href="a.xhtml" media-type="application/xhtml+xml"/><item id="a" href="z%20z.xhtml" media-type="application/xhtml+xml"/>'
    return zipped(
        {
            "META-INF/container.xml": '<container><rootfile full-path="book/index.opf"/></container>',
            "book/index.opf": f'<package xmlns="http://www.idpf.org/2007/opf">{items}<itemref idref="a"/><itemref idref="b"/></package>',
            "book/a.xhtml": "<h2>Refunds" + second,
            "book/z z.xhtml": first,
        }
    )


def word():
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "This is a running header."
    document.add_heading("The dam")
    document.add_paragraph(FIRST).add_run("Hidden text.").font.hidden = True
    document.add_paragraph("The dam as it was before.", "Caption")
    document.add_table(1, 1).cell(0, 0).text = "12 tons"
    document.add_paragraph().add_run("Refunds").bold = True
    document.add_paragraph(SECOND)
    return saved(document)


def pdf(pages):
    """Each page is a list of (x, y, font, size, text). The fonts are plain, bold and fixed."""
    fonts = "".join(
        f"/F{n}<</Type/Font/Subtype/Type1/BaseFont/{name}>>"
        for n, name in enumerate(["Times-Roman", "Times-Bold", "Courier"])
    )
    kids = " ".join(f"{3 + 2 * n} 0 R" for n in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]>>"]
    for page in pages:
        drawn = "\n".join(
            f"BT /F{font} {size} Tf {x} {y} Td ({text}) Tj ET" for x, y, font, size, text in page
        )
        objects.append(
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents {len(objects) + 2} 0 R/Resources<</Font<<{fonts}>>>>>>"
        )
        objects.append(f"<</Length {len(drawn)}>>stream\n{drawn}\nendstream")
    body = "".join(f"{n} 0 obj\n{each}\nendobj\n" for n, each in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>\n%%EOF".encode()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.html", HTML),
        ("a.HTM", HTML.encode("cp1252")),
        ("a.html.gz", gzip.compress(HTML.encode())),
        ("a.md", MARKDOWN),
        ("a.md", MARKDOWN.replace("\n", "\r\n").encode("utf-8-sig")),
        ("a.epub", epub()),
        ("a.docx", word()),
    ],
    ids=lambda value: value if len(value) < 20 else "",
)
def test_every_format_gives_the_prose_as_written_under_its_heading(tmp_path, name, content):
    documents, tally = read(tmp_path / name, content)
    assert ([(each.location, each.text) for each in documents], tally.problems) == (EXPECTED, [])


def test_a_pdf_loses_its_furniture_and_keeps_its_pages(tmp_path, tokenizer):
    bodies = [
        ["The keeper of the dam was a careful and inter-", "nationally known engineer who lived in a well-", "built house below it, and each day she walked"],
        ["along the top of the wall to look for cracks.", "She found none at all in forty years of work,", "and the town was always grateful to her."],
        ["The next keeper never once left his office.", "So the dam burst in the first great storm,", "and the town was moved up the hill."],
    ]  # fmt: skip
    pages = [
        [(72, 760, 0, 10, "A History of Dams"), (300, 40, 0, 10, str(n + 7))] for n in range(3)
    ]
    pages[2].insert(1, (72, 720, 1, 14, "The flood"))
    for n, (page, lines) in enumerate(zip(pages, bodies, strict=True)):
        for row, line in enumerate(lines):
            page += [
                (40, 700 - 12 * row, 0, 10, str(3 * n + row + 1)),
                (72, 700 - 12 * row, 0, 10, line),
            ]
    pages[1] += [
        (72, 640, 2, 10, "print the height of the dam."),
        (72, 70, 0, 7, "1 This is only a footnote about it."),
    ]
    documents, tally = read(tmp_path / "a.pdf", pdf(pages))
    first, second = cut_passages(documents, tokenizer.count, 384, tally)
    assert first.text == " ".join(bodies[0] + bodies[1]).replace("inter- ", "inter").replace(
        "well- ", "well-"
    )
    assert (first.location, second.location, second.text) == (
        "pages 1-2",
        "page 3",
        " ".join(bodies[2]),
    )


def workbook(*sheets):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    return saved(book)


ROWS = [{"id": 7, "text": FIRST, "grade": 4}, {"id": 8, "text": '"No," she said.', "grade": None}]
COLUMNS = {name: [row[name] for row in ROWS] for name in ROWS[0]}
LINES = "\n".join(map(json.dumps, ROWS))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", json.dumps(ROWS, indent=2)),
        ("a.json", json.dumps({"version": 1, "data": [{"title": "T", "paragraphs": ROWS}]})),
        ("a.json", json.dumps(COLUMNS)),
        ("a.json", json.dumps({name: dict(enumerate(cells)) for name, cells in COLUMNS.items()})),
        ("a.json", LINES),
        ("a.jsonl.gz", gzip.compress(LINES.encode())),
        (
            "a.xlsx",
            workbook(
                [["Notes"]],
                [["A title"], [], ["ID", "Text", "grade"], *(list(r.values()) for r in ROWS)],
            ),
        ),
    ],
    ids=lambda value: value if len(value) < 20 else "",
)
def test_every_table_gives_the_same_rows_with_their_types(tmp_path, name, content):
    documents, tally = read(tmp_path / name, content)
    assert not tally.problems
    assert [(each.id, each.text, each.metadata) for each in documents] == [
        (str(row["id"]), row["text"], {"grade": row["grade"]}) for row in ROWS
    ]


def test_a_tsv_file_may_leave_its_quotation_marks_bare(tmp_path):
    documents, _ = read(tmp_path / "a.tsv", 'id\ttext\n1\t"No," she said.\n2\tA 5" nail.\n')
    assert [each.text for each in documents] == ['"No," she said.', 'A 5" nail.']


def test_a_sheet_keeps_its_dates(tmp_path):
    day = datetime(2020, 1, 2)
    documents, _ = read(tmp_path / "a.xlsx", workbook([["text", "day"], [FIRST, day]]))
    assert documents[0].metadata == {"day": day}


def test_standard_input_patterns_and_data_sets(tmp_path, monkeypatch):
    import datasets

    datasets.Dataset.from_list(ROWS).save_to_disk(tmp_path / "set")
    for name in ("a/one.txt", "a/b/two.txt", "a/b/other.md"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(FIRST)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b'{"text": "Piped."}')))
    inputs = ["-", f"{tmp_path}/a/**/*.txt", tmp_path / "set"]
    assert [each.id for each in read_documents(inputs, Tally())] == [
        "stdin:1",
        "b/two.txt",
        "one.txt",
        "7",
        "8",
    ]


@pytest.mark.parametrize("rows", [[{"text": FIRST}, {"text": SECOND}], [FIRST, SECOND]])
def test_a_piped_json_array_is_a_table(monkeypatch, rows):
    piped = json.dumps(rows, indent=2).encode()
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(piped)))
    assert [each.text for each in read_documents(["-"], Tally())] == [FIRST, SECOND]


@pytest.mark.parametrize(
    ("name", "content", "problem"),
    [
        ("a.pdf", pdf([[], []]), "has no text layer"),
        ("a.pdf", b"%PDF-1.4 and no more", "cannot be read"),
        ("a.docx", b"not a zip", "cannot be read"),
        ("a.docx", b"\xd0\xcf\x11\xe0 old", "has a password, or is in an old Office format"),
        ("a.epub", zipped({"a": "b"}), "cannot be read"),
        ("a.xlsx", workbook([["prose"], ["one"]]), "no column 'text'; found 'prose'"),
        ("a.txt.gz", gzip.compress(b"Some text.")[:-9], "cannot be read"),
        ("a.jsonl.gz", gzip.compress(b" " * 3_000_000), "unpacks to over 200 times its size"),
        ("a.docx", zipped({"word/document.xml": " " * 3_000_000}), "unpacks to over 200 times"),
        ("a.html", "<div>" * 5000 + "<p>Far down here.</p>", "nested more than 2,000 deep"),
        ("a.md", "> " * 200 + "Far down here.", "nested 100 deep"),
        ("a.json", "[" * 100_000, "nested more than 64 deep"),
        ("a.jsonl", '{"text": "a", "b": ' + "[" * 99 + "]" * 99 + "}", "nested more than 64 deep"),
        ("a.json", '[{"text": "cut o', "not valid JSON"),
    ],
    ids=lambda value: value if len(value) < 20 else "",
)
def test_a_bad_file_is_rejected_by_name(tmp_path, monkeypatch, name, content, problem):
    monkeypatch.setattr(contents, "_HARMLESS_BYTES", 1 << 20)
    documents, tally = read(tmp_path / name, content)
    (message,) = tally.problems
    assert (documents, message.startswith(str(tmp_path / name))) == ([], True)
    assert problem in message


@pytest.mark.parametrize(
    ("lines", "joined"),
    [
        (["the spill-", "way of a spillway"], "the spillway of a spillway"),
        (["a re-", "use of re-use"], "a re-use of re-use"),
        (["pre-", "and post-war"], "pre- and post-war"),
        (["Anglo-", "Saxon, 1914-", "18—", "or so"], "Anglo-Saxon, 1914-18—or so"),
    ],
)
def test_hyphens_at_line_ends(lines, joined):
    assert Unwrapper("\n".join(lines)).joined(lines) == joined


@pytest.mark.parametrize(
    "text",
    [
        "La presa se rompió porque nadie había limpiado el aliviadero.",
        "De dam is gebroken omdat niemand de overlaat had schoongemaakt.",
        "Плотина рухнула, потому что никто не очистил водосброс.",
        "大坝决堤是因为没有人清理过它的溢洪道。",
    ],
)
def test_other_languages_are_skipped(text):
    assert reason_to_skip(text) == "not English prose"


@pytest.mark.parametrize(
    "text",
    [
        "Refunds take five days.",
        "Mara sailed to Port Ellen.",
        "Dr Amara Obi led it. Obi was 40.",
        "Zoë ate crème brûlée in Besançon.",
        "Mitochondria produce ATP.",
        "Leonardo da Vinci painted Mona Lisa.",
    ],
)
def test_short_english_is_kept(text):
    assert reason_to_skip(text) is None


@given(
    st.text(st.characters(categories=["L", "N", "P", "S"], exclude_characters="\u00ad"), min_size=1)
)
def test_characters_in_markup_come_through_unchanged(text):
    escaped = text.replace("&", "&amp;").replace("<", "&lt;")
    assert [each.text for each in markup_blocks("a", f"<p>{escaped}</p>")] == [text]


def test_the_public_documents_give_prose(public_data, tokenizer):
    tally = Tally()
    documents = read_documents([public_data / "documents"], tally)
    text = "\n".join(each.text for each in cut_passages(documents, tokenizer.count, 384, tally))
    assert not tally.problems
    assert not [
        each
        for each in ("Project Gutenberg", "PLOS 4/21", "DRAFT", ". . . . . .", "</", "\ufffe")
        if each in text
    ]
    assert "Be prepared to gather such columns into a variable of measurements" in text


def test_prose_after_a_reference_list_is_not_lost(tmp_path):
    prose = [f"Paragraph {n} goes on{', and on' * 20}." for n in range(4)]
    entry = f"Quill, Mara. 1994. Lighthouses{' and lamps' * 20}."
    text = "\n\n".join([prose[0], "References", *[entry] * 4, "An unmarked title", *prose[1:]])
    documents, _ = read(tmp_path / "a.txt", text)
    assert "\n\n".join(each.text for each in documents).split("\n\n") == prose
