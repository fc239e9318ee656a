"""An Excel workbook in which text is never a formula or a date."""

import re
from itertools import zip_longest
from pathlib import Path
from typing import Any

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Alignment, Font
from openpyxl.utils import get_column_letter

from skillqg.errors import SkillQGError
from skillqg.export.jsonl import to_text
from skillqg.export.quiz import UNPRINTABLE, Item, items, one_line
from skillqg.export.selection import Selection
from skillqg.export.sheet import CHOICE_COLUMNS, sheet_row
from skillqg.records import Row

# Excel's own limits. It counts a cell's length in UTF-16 units.
MAX_ROWS, MAX_CELL_LENGTH = 1_048_575, 32_767
# A workbook spells a character that XML lacks as _x000B_, so text that looks so is escaped too.
_NEEDS_ESCAPE = re.compile(rf"{UNPRINTABLE.pattern}|\r|_(?=x[0-9A-Fa-f]{{4}})")
_WRAPPED_WIDTHS = {"question": 45, "answer": 30, "evidence": 60} | dict.fromkeys(CHOICE_COLUMNS, 22)
_WIDTHS = _WRAPPED_WIDTHS | {"number": 10, "passage": 40}
_WRAPPED, _UNWRAPPED = Alignment(vertical="top", wrap_text=True), Alignment(vertical="top")


def _row(item: Item, choice_count: int) -> Row:
    """Each choice has a column of its own."""
    row: Row = {}
    for column, value in sheet_row(item).items():
        if column == "choices":
            row |= zip_longest(CHOICE_COLUMNS[:choice_count], value or ())
        else:
            row[column] = value
    return {column: _stored(value, column, item) for column, value in row.items()}


def _stored(value: object, column: str, item: Item) -> object:
    if isinstance(value, int | float) or (text := to_text(value)) is None:
        return value
    text = _NEEDS_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
    if len(text.encode("utf-16-le")) > 2 * MAX_CELL_LENGTH:
        raise SkillQGError(
            f"question {item.number}: its {column} is longer than the {MAX_CELL_LENGTH:,} "
            "characters that Excel's cells hold; export csv or jsonl"
        )
    return text


def _cell(sheet: Any, column: str, value: Any) -> Any:
    cell = WriteOnlyCell(sheet, value)
    cell.alignment = _WRAPPED if column in _WRAPPED_WIDTHS else _UNWRAPPED
    if isinstance(value, str):
        # openpyxl takes "=..." for a formula. The prefix keeps it text when it is edited, too.
        cell.data_type, cell.quotePrefix = "s", True
    return cell


def _write_header(sheet: Any, columns: list[str]) -> None:
    for number, column in enumerate(columns, 1):
        sheet.column_dimensions[get_column_letter(number)].width = _WIDTHS.get(column, 17)
    sheet.freeze_panes = "C2"
    cells = [_cell(sheet, column, column) for column in columns]
    for cell in cells:
        cell.font = Font(name="Calibri", size=11, bold=True)
    sheet.append(cells)


def write_xlsx(path: Path, selection: Selection) -> None:
    choice_count = max(len(question.choices or ()) for question in selection)
    # A pass of its own finds an overlong cell before the slow part begins.
    for last in items(selection):
        columns = list(_row(last, choice_count))
    book = Workbook(write_only=True)
    book.properties.title, book.properties.creator = one_line(selection.title), "skillqg"
    sheet = book.create_sheet("Questions")
    _write_header(sheet, columns)
    for item in items(selection):
        sheet.append([_cell(sheet, *each) for each in _row(item, choice_count).items()])
    sheet.auto_filter.ref = f"A1:{get_column_letter(len(columns))}{last.number + 1}"
    book.save(path)
