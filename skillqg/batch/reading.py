"""Reading as a job: parts of the input to passages, on CPU workers."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from skillqg.batch.jobs import Job
from skillqg.corpus.contents import MAX_DECODED_BYTES, Upload, suffix_of
from skillqg.corpus.documents import Columns, Document, documents_in
from skillqg.corpus.duplicates import signature
from skillqg.corpus.files import InputFile
from skillqg.corpus.huggingface import DataSet
from skillqg.corpus.passages import cut_passages
from skillqg.corpus.tables import TABLE_SUFFIXES
from skillqg.models.folder import open_model
from skillqg.models.tokenizer import Tokenizer, shared_tokenizer
from skillqg.records import Passage
from skillqg.stages.pipeline import Pipeline
from skillqg.tally import Tally

Piece = InputFile | Document
# A few seconds of work.
_PART_BYTES = 2 << 20
# What a piece costs beyond its text, as bytes: a row's handling, and a request to S3.
_ROW_COST, _FILE_COST = 300, 8192


def parts_of(files: Iterable[InputFile], columns: Columns, tally: Tally) -> Iterator[list[Piece]]:
    """Small files go to workers whole. A large table or text is split here, as it streams."""
    part: list[Piece] = []
    size = 0
    for file in files:
        for piece in documents_in(file, tally, columns) if _is_split_here(file) else [file]:
            part.append(piece)
            size += (
                len(piece.text) + _ROW_COST
                if isinstance(piece, Document)
                else piece.size + _FILE_COST
            )
            if size >= _PART_BYTES:
                yield part
                part, size = [], 0
    if part:
        yield part


def _is_split_here(file: InputFile) -> bool:
    if isinstance(file.source, DataSet):
        return True
    return file.size > _PART_BYTES and suffix_of(file.source.name) in (".txt", *TABLE_SUFFIXES)


@cache
def _cutter(model: str) -> tuple[Tokenizer, int]:
    folder = open_model(model, "generator")
    return shared_tokenizer(folder.weights), folder.info.max_passage_tokens


@dataclass(frozen=True)
class ReadJob(Job[Piece, tuple[Passage, bytes]]):
    """Passages that fit the run's model, each with its signature."""

    columns: Columns
    shard_size = 1
    neural = False

    def for_another_machine(self, shard: Sequence[Piece]) -> list[Piece]:
        return [_with_content(each) if isinstance(each, InputFile) else each for each in shard]

    def describe(self, item: Piece) -> str:
        return item.id if isinstance(item, Document) else str(item.source)

    def run(
        self, pipeline: Pipeline, shard: Sequence[Piece]
    ) -> tuple[list[tuple[Passage, bytes]], Tally]:
        tally, (tokenizer, limit) = Tally(), _cutter(pipeline.options.model)
        documents = (
            document
            for piece in shard
            for document in (
                [piece] if isinstance(piece, Document) else documents_in(piece, tally, self.columns)
            )
        )
        passages = list(cut_passages(documents, tokenizer.count, limit, tally))
        tally.processed = len(passages)
        return [(passage, signature(passage)) for passage in passages], tally


def _with_content(file: InputFile) -> InputFile:
    """Workers fetch from S3 themselves, but may not see the driver's disk."""
    path = file.source
    if not isinstance(path, Path) or file.size > MAX_DECODED_BYTES:
        return file
    try:
        return file._replace(source=Upload(str(path), path.name, path.read_bytes()))
    except (FileNotFoundError, PermissionError):
        return file
