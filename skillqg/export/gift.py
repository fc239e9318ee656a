"""Moodle's GIFT."""

import re
from pathlib import Path

from skillqg.export.quiz import Item, Kind, items, one_line
from skillqg.export.selection import Selection

_RESERVED = re.compile(r"[\\~=#{}:]")


def _escaped(text: str) -> str:
    return _RESERVED.sub(r"\\\g<0>", text)


def _plain(*paragraphs: str) -> str:
    """The marker keeps "<b>" as text, and an opening "%50%" or "[html]" as well."""
    return "[plain]" + r"\n\n".join(map(_escaped, paragraphs))


def _answers(item: Item) -> list[str]:
    if item.kind is Kind.SHORT_ANSWER:
        return [f"={_escaped(each)}" for each in item.accepted_answers]
    return [
        ("=" if letter == item.right_letter else "~") + _plain(choice)
        for letter, choice in item.choices.items()
    ]


def _question(item: Item) -> str:
    opening = f"::{_escaped(item.name)}::{_plain(*item.passage, item.question)}{{"
    # With no answer before the general feedback, the question is an essay.
    lines = [*_answers(item), f"####{_plain(*item.feedback)}"]
    return "\n".join([opening, *(f"\t{line}" for line in lines), "}"])


def write_gift(path: Path, selection: Selection) -> None:
    # A single slash would start a subcategory, and Moodle undoes no escape on this line.
    category = one_line(selection.title.replace("\\", "/")).replace("/", "//")
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.write(f"$CATEGORY: {category}\n")
        file.writelines(f"\n{_question(item)}\n" for item in items(selection))
