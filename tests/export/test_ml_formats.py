import json
import zipfile

import datasets
import pandas as pd
import pytest
from huggingface_hub import DatasetCard
from hypothesis import given
from hypothesis import strategies as st

from skillqg.errors import SkillQGError
from skillqg.export.catalogue import FORMATS, export_bytes
from skillqg.export.huggingface import _size_category
from skillqg.export.run import Export, ExportOptions
from skillqg.export.squad import answer_span
from tests.export.samples import (
    AWKWARD,
    CHOICE,
    CODE,
    FORMULA,
    PREDICTION,
    QUESTIONS,
    STORY,
    corpus,
    exported,
    record,
    saved,
)


@pytest.fixture
def load(monkeypatch, tmp_path):
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    return lambda *what, **how: datasets.load_dataset(*what, cache_dir=tmp_path / "cache", **how)


def test_squad_is_read_by_datasets_and_counts_what_it_leaves_out(tmp_path, load):
    path = exported(tmp_path, "squad")
    found = [
        (
            entry["id"],
            article["title"],
            entry["question"],
            answer["text"],
            paragraph["context"].index(answer["text"]) - answer["answer_start"],
        )
        for article in load("json", data_files=str(path), field="data")["train"]
        for paragraph in article["paragraphs"]
        for entry in paragraph["qas"]
        for answer in entry["answers"]
    ]
    assert found == [
        (q.id, q.doc_id, q.question, q.answer, 0) for q in QUESTIONS if q is not PREDICTION
    ]
    assert json.loads(path.read_bytes())["non_span_answers_left_out"] == 1


@pytest.mark.parametrize(
    ("passage", "evidence", "answer", "marked"),
    [
        ("Mara left. Then Mara sang.", "Then Mara sang.", "Mara", "Mara left. Then [Mara] sang."),
        ("Mara left. Tom sang.", "Tom sang.", "Mara", "[Mara] left. Tom sang."),
        ("Mara sailed to Port\nEllen.", None, "Port Ellen", "Mara sailed to [Port\nEllen]."),
        ("The start of art.", None, "art", "The start of [art]."),
        ("From 1.5 to 5 tons.", None, "5", "From 1.5 to [5] tons."),
        ("🌊 İ saw the Sea there.", None, "The sea.", "🌊 İ saw [the Sea] there."),
        ("It was 5 degrees.", None, "-5 degrees", None),
        ("A lighthouse.", None, "light", None),
    ],
)
def test_where_an_answer_is_a_span(passage, evidence, answer, marked):
    span = answer_span(record(passage, "What?", answer, evidence=evidence))
    assert (span and f"{passage[: span.start]}[{span.of(passage)}]{passage[span.end :]}") == marked


@given(st.lists(st.text(min_size=1).filter(str.strip), min_size=3, max_size=3))
def test_squad_offsets_slice_back_to_the_answer(texts):
    content = export_bytes([record(" ".join(texts), "What?", texts[1])], "squad", "").content
    (paragraph,) = json.loads(content)["data"][0]["paragraphs"]
    (answer,) = paragraph["qas"][0]["answers"]
    assert paragraph["context"].startswith(texts[1].strip(), answer["answer_start"])
    assert answer["text"] == texts[1].strip()


def test_squad_without_a_span_is_refused():
    with pytest.raises(SkillQGError, match="no answer is a span"):
        export_bytes([PREDICTION], "squad", "")


def test_chat_is_read_by_datasets(tmp_path, load):
    rows = load("json", data_files=str(exported(tmp_path, "chat")))["train"]
    assert rows.column_names == ["messages"]
    assert rows[0]["messages"] == [
        {
            "role": "user",
            "content": f"{STORY}\n\n{CHOICE.question}\nA. Oban\nB. Port Ellen\nC. Tobermory\nD. Mallaig",
        },
        {"role": "assistant", "content": "B. Port Ellen"},
    ]
    assert [each["content"] for each in rows[4]["messages"]] == [f"{CODE}\n\n{FORMULA}", AWKWARD]


def test_a_hugging_face_folder_loads_with_its_splits_and_card(tmp_path, load):
    questions, folder = QUESTIONS + corpus(12), tmp_path / "set"
    title = "Ships: <b>#1</b>\n---"
    Export(
        str(saved(tmp_path / "q.jsonl", questions)),
        str(folder),
        ExportOptions("hf", "60,20,20", title=title),
    ).write()
    splits = load(str(folder))
    assert list(splits) == ["train", "validation", "test"]
    found = {
        row["id"]: (row["question"], row["answer"], row["choices"])
        for split in splits.values()
        for row in split
    }
    assert found == {q.id: (q.question, q.answer, q.to_row()["choices"]) for q in questions}
    card = DatasetCard.load(folder / "README.md")
    assert (card.data.pretty_name, card.data.size_categories) == ("Ships: <b>#1</b> ---", ["n<1K"])
    assert r"# Ships: \<b\>\#1\</b\>" in card.text
    assert all(f"| {name} | {len(split)} |" in card.text for name, split in splits.items())


def test_size_categories():
    assert list(map(_size_category, [999, 1000, 2_000_000])) == ["n<1K", "1K<n<10K", "1M<n<10M"]


def test_beir_lists_each_passage_once_and_links_every_query_to_its_own(tmp_path):
    questions = [*QUESTIONS[1:], CHOICE]
    with zipfile.ZipFile(exported(tmp_path, "beir", questions)) as archive:
        texts = {
            name: pd.read_json(archive.open(f"{name}.jsonl"), lines=True, dtype=False).set_index(
                "_id"
            )["text"]
            for name in ("corpus", "queries")
        }
        qrels = pd.read_csv(archive.open("qrels/test.tsv"), sep="\t", dtype=str)
    assert (list(texts["corpus"]), list(qrels)) == (
        [STORY, CODE],
        ["query-id", "corpus-id", "score"],
    )
    linked = [
        (texts["queries"][query], texts["corpus"][passage], score)
        for query, passage, score in qrels.values
    ]
    assert linked == [(each.question, each.passage, "1") for each in questions]


def test_ragas_has_the_columns_of_a_test_set(tmp_path):
    path = exported(tmp_path, "ragas")
    assert path.read_bytes().isascii()
    assert pd.read_json(path, lines=True).iloc[4].to_dict() == {
        "user_input": FORMULA,
        "reference": AWKWARD,
        "reference_contexts": [CODE],
        "reference_context_ids": [QUESTIONS[4].passage_id],
        "synthesizer_name": "skillqg_remember",
    }


@pytest.mark.parametrize("name", ["jsonl", "parquet"])
def test_records_are_read_by_pandas(tmp_path, name):
    path = exported(tmp_path, name)
    table = pd.read_json(path, lines=True) if name == "jsonl" else pd.read_parquet(path)
    assert (table["question"][4], table["answer"][4]) == (FORMULA, AWKWARD)
    assert tuple(table["choices"][0]) == CHOICE.choices


def test_downloads_have_distinct_names_that_are_safe_in_a_header():
    downloads = {name: export_bytes(QUESTIONS, name, '../Café "1"\r\n') for name in FORMATS}
    names = [each.filename for each in downloads.values()]
    assert len(set(names)) == len(FORMATS)
    assert all(name.startswith(("cafe-1.", "cafe-1-")) for name in names)
    zips = {name for name, each in downloads.items() if each.media_type == "application/zip"}
    assert zips == {name for name, each in downloads.items() if each.filename.endswith(".zip")}
    assert zips == {"hf", "beir", "qti", "worksheet"}
    assert export_bytes(QUESTIONS, "csv", "灯台").filename == "questions.csv"
    with pytest.raises(SkillQGError, match="no questions"):
        export_bytes([], "csv", "")
