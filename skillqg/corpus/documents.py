"""Input files as documents: a text file's sections, or a table's rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from skillqg.corpus.files import TEXT_SUFFIX, InputFile, find_files, read_text
from skillqg.corpus.plaintext import sections
from skillqg.corpus.tables import TableRow, find_column, read_table
from skillqg.errors import SkillQGError
from skillqg.records import Row
from skillqg.tally import Tally

TEXT_COLUMNS = ("text", "passage", "context", "content")
PASSAGE_COLUMNS = ("passage", "context", "text", "content")


@dataclass(frozen=True)
class Document:
    id: str
    text: str
    location: str | None = None
    metadata: Row | None = None


def read_documents(
    inputs: Sequence[Path],
    tally: Tally,
    text_column: str | None = None,
    id_column: str | None = None,
) -> Iterator[Document]:
    """A file or row that cannot be read is named in `tally`, and the rest are still read."""
    for file in find_files(inputs, tally):
        try:
            if file.path.suffix.lower() == TEXT_SUFFIX:
                yield from text_documents(file.name, read_text(file.path))
            else:
                yield from _table_documents(file, tally, text_column, id_column)
        except OSError as error:
            tally.reject(f"{file.path}: cannot be read: {error.strerror}")
        except SkillQGError as error:
            tally.reject(str(error))


def text_documents(doc_id: str, text: str) -> Iterator[Document]:
    return (Document(doc_id, section.text, section.heading) for section in sections(text))


def _table_documents(
    file: InputFile, tally: Tally, text_column: str | None, id_column: str | None
) -> Iterator[Document]:
    text_names = [text_column] if text_column else TEXT_COLUMNS

    def document(row: TableRow) -> Document:
        text = row.text(text_names)
        doc_id = row.text([id_column]) if id_column else row.optional_text(["id"])
        used = {find_column(row.values, names) for names in (text_names, [id_column or "id"])}
        metadata = {column: value for column, value in row.values.items() if column not in used}
        return Document(doc_id or f"{file.name}:{row.number}", text, metadata=metadata or None)

    for row in read_table(file.path, text_names):
        try:
            yield document(row)
        except SkillQGError as error:
            tally.reject(str(error))
