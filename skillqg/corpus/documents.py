"""Input files as documents: a laid-out file's sections, or a table's rows."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import NamedTuple

from skillqg.corpus.contents import reading, suffix_of
from skillqg.corpus.files import Input, InputFile, find_files
from skillqg.corpus.huggingface import DataSet
from skillqg.corpus.prose import Block, sections
from skillqg.corpus.rows import TEXT_COLUMNS, TableRow, find_column
from skillqg.corpus.tables import TABLE_SUFFIXES, read_table
from skillqg.errors import SkillQGError, StorageError
from skillqg.records import Row
from skillqg.tally import Tally

# The module of `formats` for each ending. It is imported on use, with its parser.
_FORMATS = {
    ".txt": "text",
    ".md": "markdown",
    ".markdown": "markdown",
    ".html": "html",
    ".htm": "html",
    ".xhtml": "html",
    ".pdf": "pdf",
    ".docx": "docx",
    ".epub": "epub",
}
INPUT_SUFFIXES = (*_FORMATS, *TABLE_SUFFIXES)


@dataclass(frozen=True)
class Document:
    id: str
    text: str
    location: str | None = None
    metadata: Row | None = None
    # Offsets in `text`, and the page that each is on.
    pages: tuple[tuple[int, int], ...] = ()


class Columns(NamedTuple):
    """The user's names for a table's columns."""

    text: str | None = None
    id: str | None = None


def read_documents(
    inputs: Sequence[Input], tally: Tally, columns: Columns | None = None
) -> Iterator[Document]:
    for file in find_files(inputs, tally, INPUT_SUFFIXES):
        yield from documents_in(file, tally, columns or Columns())


def documents_in(file: InputFile, tally: Tally, columns: Columns) -> Iterator[Document]:
    """A file or row that cannot be read is named in `tally`, and the rest are still read."""
    try:
        name = (
            None if isinstance(file.source, DataSet) else _FORMATS.get(suffix_of(file.source.name))
        )
        if name is None:
            yield from _table_documents(file, tally, columns)
            return
        read = getattr(import_module(f"skillqg.corpus.formats.{name}"), f"{name}_blocks")
        with reading(file.source):
            yield from prose_documents(file.name, read(file.source))
    except StorageError:
        raise
    except SkillQGError as error:
        tally.reject(str(error))


def prose_documents(doc_id: str, blocks: Iterable[Block]) -> Iterator[Document]:
    """Without any prose, there is one empty document, so that the file is still counted."""
    section = None
    for section in sections(blocks):
        yield Document(doc_id, section.text, section.heading, pages=section.pages)
    if section is None:
        yield Document(doc_id, "")


def _table_documents(file: InputFile, tally: Tally, columns: Columns) -> Iterator[Document]:
    text_names = [columns.text] if columns.text else TEXT_COLUMNS

    def document(row: TableRow) -> Document:
        text = row.text(text_names)
        doc_id = row.text([columns.id]) if columns.id else row.optional_text(["id"])
        used = {find_column(row.values, names) for names in (text_names, [columns.id or "id"])}
        metadata = {column: value for column, value in row.values.items() if column not in used}
        return Document(doc_id or f"{file.name}:{row.number}", text, metadata=metadata or None)

    for row in read_table(file.source, text_names):
        try:
            yield document(row)
        except SkillQGError as error:
            tally.reject(str(error))
