"""A page to print for pupils, and its answer key. Neither loads anything from outside."""

from itertools import groupby
from pathlib import Path

import jinja2

from skillqg.export.quiz import Item, Kind, items, one_line
from skillqg.export.selection import Selection


def _lines_to_write_on(item: Item) -> int:
    if item.kind is Kind.ESSAY:
        return 3 if item.has_sample_answer else 2
    return 1 if item.kind is Kind.SHORT_ANSWER else 0


def _write(path: Path, selection: Selection, is_key: bool) -> None:
    source = Path(__file__).with_name("worksheet.html").read_text(encoding="utf-8")
    template = jinja2.Template(
        source, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
    )
    sections = groupby(items(selection), lambda item: (item.record.doc_id, item.record.passage))
    page = template.generate(
        title=one_line(selection.title),
        is_key=is_key,
        sections=(list(section) for _, section in sections),
        lines_to_write_on=_lines_to_write_on,
    )
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(page)


def write_worksheet(path: Path, selection: Selection) -> None:
    _write(path, selection, is_key=False)


def write_answer_key(path: Path, selection: Selection) -> None:
    _write(path, selection, is_key=True)
