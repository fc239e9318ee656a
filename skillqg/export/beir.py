"""A BEIR folder, for evaluating retrieval: passages, queries, and which answers which."""

import csv
from collections.abc import Iterator
from contextlib import closing
from itertools import groupby
from operator import attrgetter
from pathlib import Path

from skillqg.export.jsonl import write_jsonl
from skillqg.export.occurrences import Occurrences
from skillqg.export.selection import Selection
from skillqg.records import Question, Row


def qrels_file(split: str | None) -> str:
    """BEIR calls validation "dev", and its loader reads "test" unless told otherwise."""
    return f"qrels/{'dev' if split == 'validation' else split or 'test'}.tsv"


def _passages(selection: Selection) -> Iterator[Row]:
    with closing(Occurrences()) as seen:
        for passage_id, (record, *_) in groupby(selection, attrgetter("passage_id")):
            if seen.add(passage_id) == 1:
                # Retrievers read the title as text, which a file's name or a page number is not.
                metadata = {"doc_id": record.doc_id, "location": record.location or ""}
                yield {"_id": passage_id, "title": "", "text": record.passage, "metadata": metadata}


def _query(record: Question) -> Row:
    metadata = {"answer": record.answer, "skill": record.skill}
    return {"_id": record.id, "text": record.question, "metadata": metadata}


def write_corpus(path: Path, selection: Selection) -> None:
    write_jsonl(path, ([passage] for passage in _passages(selection)))


def write_queries(path: Path, selection: Selection) -> None:
    write_jsonl(path, ([_query(record)] for record in selection))


def write_qrels(path: Path, selection: Selection) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter="\t", lineterminator="\n")
        writer.writerow(["query-id", "corpus-id", "score"])
        writer.writerows([record.id, record.passage_id, 1] for record in selection)
