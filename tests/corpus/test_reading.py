import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from skillqg.corpus import contents
from skillqg.corpus.documents import Columns, Document, read_documents
from skillqg.corpus.formats.text import blocks_of
from skillqg.corpus.passages import cut_passages
from skillqg.corpus.prose import sections
from skillqg.errors import SkillQGError
from skillqg.tally import Tally
from tests.conftest import write_rows

CLEAN = 'id,text,topic\n007,"Zoë paid £5, then left; it’s late.",money\n8,Refunds take five days.,shop\n'
EXPECTED = [
    Document("007", "Zoë paid £5, then left; it’s late.", metadata={"topic": "money"}),
    Document("8", "Refunds take five days.", metadata={"topic": "shop"}),
]


def read(path, content=None, **columns):
    if content is not None:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    tally = Tally()
    return list(read_documents([path], tally, Columns(**columns))), tally


def separated(delimiter):
    return CLEAN.replace(",", delimiter).replace(f"£5{delimiter}", "£5,")


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        *(CLEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "cp1252")),
        *map(separated, (";", "\t", "|", ", ")),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n\n"),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("id,text", " ID ,Text"),
        "Text\nExported today, by hand\n\n" + CLEAN,
        "sep=;\n" + separated(";"),
        CLEAN + "id,text,topic\n",
    ],
)
def test_a_csv_file_as_people_save_it(tmp_path, content):
    documents, tally = read(tmp_path / "rows.CSV", content)
    assert (documents, tally.problems) == (EXPECTED, [])


def test_a_lone_column_keeps_its_commas(tmp_path):
    documents, _ = read(tmp_path / "a.csv", 'text\nForm, content, style.\n"Then, ""that""."\n')
    assert [each.text for each in documents] == ["Form, content, style.", 'Then, "that".']
    assert [each.id for each in documents] == ["a.csv:1", "a.csv:2"]


@pytest.mark.parametrize(
    ("name", "content", "good", "problem"),
    [
        (
            "a.jsonl",
            '{"text": "one"}\n{"text": "cut o\n\n{"Text": "two"}',
            2,
            "line 2: not valid JSON",
        ),
        ("a.jsonl", '{"text": "one"}\n[1]\n', 1, "line 2: not a JSON object"),
        ("a.jsonl", '[1]\n{"text": "one"}\n', 1, "line 1: not a JSON object"),
        ("a.jsonl", '[{"text": "one"}, {"text": "two"}]', 0, "holds one JSON array"),
        ("a.jsonl", '\ufeff\n[\n{"text": "one"},\n{"text": "two"}\n]\n', 0, "holds one JSON array"),
        ("a.jsonl", '{"text": ["a", "b"]}', 0, "line 1: 'text' holds list, not text"),
        ("a.jsonl", '{"text": "half \\ud83d"}', 0, "line 1: not valid UTF-8"),
        ("a.jsonl", '{"text": "é"}'.encode("cp1252"), 0, "line 1: not valid UTF-8"),
        ("a.jsonl", '{"prose": "one"}', 0, "line 1: no column 'text'; found 'prose'"),
        ("a.csv", "id,prose\n1,one\n", 0, "no column 'text'; found 'id', 'prose'"),
        ("a.csv", "id,text\n1,one, two\n2,three\n", 1, "line 2: 3 cells, 2 columns"),
        (
            "a.csv",
            'id,text\n1,one\n2,"open\n3,lost\n',
            1,
            "line 3: a quotation mark is out of place",
        ),
        ("a.csv", "text,text\na,b\n", 0, "two columns are named 'text'"),
        ("a.parquet", "not parquet", 0, "cannot be read"),
        ("a.txt", bytes(range(256)) * 9, 0, "not a text file"),
    ],
)
def test_bad_input_is_named_and_the_rest_is_read(tmp_path, name, content, good, problem):
    documents, tally = read(tmp_path / name, content)
    assert len(documents) == good
    (message,) = tally.problems
    assert message.startswith(str(tmp_path / name))
    assert problem in message


def test_a_file_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(contents, "MAX_DECODED_BYTES", 10)
    assert "larger than" in read(tmp_path / "a.txt", "More than ten bytes.")[1].problems[0]


def test_parquet_with_named_columns_keeps_integers(tmp_path):
    table = pa.table({"key": [0, 2**60 + 1], "prose": ["one", None], "offset": [None, 3]})
    pq.write_table(table, tmp_path / "a.parquet")
    documents, _ = read(tmp_path / "a.parquet", text="prose", id="key")
    assert documents == [
        Document("0", "one", metadata={"offset": None}),
        Document(str(2**60 + 1), "", metadata={"offset": 3}),
    ]


def test_folders_give_each_file_once_under_its_own_name(tmp_path):
    for name in (
        "in/b.txt",
        "in/sub/b.txt",
        "in/.hidden/c.txt",
        "in/photo.png",
        "x/a.txt",
        "y/a.txt",
    ):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("Some text here.")
    tally = Tally()
    inputs = [tmp_path / name for name in ("in", "in/b.txt", "x/a.txt", "y/a.txt")]
    ids = [each.id for each in read_documents(inputs, tally)]
    assert ids == ["in/b.txt", "in/sub/b.txt", "a.txt", str(tmp_path / "y/a.txt")]
    assert tally.skipped == {"file of another type": 1}
    with pytest.raises(SkillQGError, match=r"missing\.txt: no such file"):
        list(read_documents([tmp_path / "missing.txt"], tally))


def test_a_book_is_unwrapped_and_divided_by_chapter():
    book = (
        "Legal words.\n\n*** START OF THIS PROJECT GUTENBERG EBOOK A TALE ***\n\nProduced by Someone\n\n"
        "CHAPTER I\n\nTHE START\n\nMara sailed to Port\nEllen.\n\n[Illustration: a boat]\n\n* * *\n\n"
        '"STOP!"\n\nChapter 2. The End\n\nPart of her stayed.\n\nEnd of Project Gutenberg\'s A Tale\n\nMore law.'
    )
    assert [each[:2] for each in sections(blocks_of(book))] == [
        ("CHAPTER I THE START", 'Mara sailed to Port Ellen.\n\n"STOP!"'),
        ("Chapter 2. The End", "Part of her stayed."),
    ]


def test_rows_that_fit_stay_as_they_are_and_skips_are_counted(tmp_path, tokenizer):
    chunk = "  Mara sailed to Port\nEllen.  She stayed. "
    index = " ".join(f"Entry{n}" for n in range(50))
    texts = [chunk, "Refunds take five days.", "", "   ", None, "Hello", index]
    rows = [{"id": n, "text": text} for n, text in enumerate(texts)]
    documents, tally = read(write_rows(tmp_path / "a.jsonl", [*rows, rows[0]]))
    passages = list(cut_passages(documents, tokenizer.count, 384, tally))
    assert [(each.doc_id, each.text) for each in passages] == [("0", chunk), ("1", texts[1])]
    assert tally.skipped == {
        "empty": 3,
        "too short": 1,
        "not English prose": 1,
        "repeated passage": 1,
    }
