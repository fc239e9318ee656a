"""The columns of a teacher's spreadsheet, which can be edited and exported again."""

from pathlib import Path
from string import ascii_lowercase

from skillqg.export.csv import write_csv
from skillqg.export.quiz import Item, items
from skillqg.export.selection import Selection, record_row
from skillqg.records import Row
from skillqg.spool import batched

CHOICE_COLUMNS = tuple(f"choice_{letter}" for letter in ascii_lowercase)
# Those that a record lacks. They are worked out anew when a sheet is read back.
TEACHING_COLUMNS = ("number", "sample_answer", "reading_grade", "evidence", *CHOICE_COLUMNS)


def sheet_row(item: Item) -> Row:
    """What a teacher looks for comes first, and then the rest of the record."""
    record = item.record
    first = {
        "number": item.number,
        "question": record.question,
        "answer": record.answer,
        "choices": record.choices,
        "sample_answer": "yes" if item.has_sample_answer else "no",
        "skill": str(record.skill),
        "reading_grade": item.grade,
        "evidence": record.evidence,
        "doc_id": record.doc_id,
        "location": record.location,
        "passage": record.passage,
    }
    return first | record_row(record)


def write_sheet_csv(path: Path, selection: Selection) -> None:
    # Without the byte order mark, Excel misreads every accent and curly quote.
    write_csv(path, batched(map(sheet_row, items(selection)), 1024), encoding="utf-8-sig")
