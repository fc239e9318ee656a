"""A plain-text file as sections of unwrapped prose."""

import re
from collections.abc import Iterator
from typing import NamedTuple


class Section(NamedTuple):
    heading: str | None
    text: str


_GUTENBERG_START = re.compile(r"^\*\*\* ?START OF TH\w+ PROJECT GUTENBERG[^*]*\*\*\*", re.M | re.I)
_GUTENBERG_END = re.compile(r"^(?:\*\*\* ?)?END OF (?:TH\w+ )?PROJECT GUTENBERG", re.M | re.I)
_GUTENBERG_NOTE = re.compile(r"\[Illustration[^\]]{0,2000}\]|\A\s*Produced by(?:.+\n)+")
_NUMBERED_HEADING = re.compile(
    r"(?:CHAPTER|Chapter|PART|Part|BOOK|Book) (?:\d+|[IVXLC]+|[A-Z][A-Za-z-]+)"
    r"(?:[.:]|\Z| ?[-—]| [A-Z])"
    r"|[IVXLC]+\.?\Z|[IVXLC]+\. [A-Z][^a-z]*\Z|#{1,6} "
)
_CONTENTS_ENTRY = re.compile(r"(?:\. ?){3}\d+\Z")
_LONGEST_HEADING = 80
# No one wraps lines this long, so each such line is a paragraph.
_LONGEST_WRAPPED_LINE = 160


def sections(text: str) -> Iterator[Section]:
    """Paragraphs come apart by blank lines. Chapter headings are not part of the text."""
    heading: str | None = None
    body: list[str] = []
    for paragraph in _paragraphs(_without_gutenberg_wrapper(text)):
        if not _is_heading(paragraph):
            body.append(paragraph)
            continue
        if body:
            yield Section(heading, "\n\n".join(body))
        # A title in capitals right under "CHAPTER II" belongs with it.
        continues = heading and not body and not _NUMBERED_HEADING.match(paragraph)
        heading = (
            f"{heading:.{_LONGEST_HEADING}} {paragraph}" if continues else paragraph.lstrip("# ")
        )
        body = []
    if body or heading is None:
        yield Section(heading, "\n\n".join(body))


def _without_gutenberg_wrapper(text: str) -> str:
    if start := _GUTENBERG_START.search(text):
        end = _GUTENBERG_END.search(text, start.end())
        return _GUTENBERG_NOTE.sub("", text[start.end() : end.start() if end else None])
    return text


def _paragraphs(text: str) -> Iterator[str]:
    for block in re.split(r"\n\s*\n", text):
        lines = [" ".join(line.split()) for line in block.split("\n")]
        wrapped = max(map(len, lines)) <= _LONGEST_WRAPPED_LINE
        for paragraph in [" ".join(filter(None, lines))] if wrapped else lines:
            # Rules such as "* * *" and tables of contents hold nothing to ask about.
            if any(map(str.isalnum, paragraph)) and not _CONTENTS_ENTRY.search(paragraph[-40:]):
                yield paragraph


def _is_heading(paragraph: str) -> bool:
    if len(paragraph) > _LONGEST_HEADING:
        return False
    shouted = paragraph.isupper() and paragraph[0].isalnum() and paragraph[-1].isalnum()
    return shouted or bool(_NUMBERED_HEADING.match(paragraph))
