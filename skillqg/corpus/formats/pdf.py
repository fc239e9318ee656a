"""PDF: lines to headings and paragraphs, without running headers, footnotes and code."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median, mode

from skillqg.corpus.contents import MAX_DECODED_BYTES, Readable, read_bytes
from skillqg.corpus.formats.pdf_lines import Line, read_pages
from skillqg.corpus.prose import CAPTION, Block, is_sentence, sentences_only
from skillqg.corpus.unwrapping import Unwrapper
from skillqg.errors import SkillQGError

_BULLET = re.compile(r"(?:[•◦▪■●○‣∙\uf0b7\uf0a7]\s*|[–o*-]\s+(?=[A-Z]))")
_NUMBERED_ITEM = re.compile(r"\(?(?:\d{1,2}|[a-z]|[ivx]{1,4})[.)]\s+")
_PAGE_NUMBER = re.compile(r"\W*(?:page )?(?:\d{1,4}|[ivxlc]{1,6})(?: ?(?:/|of) ?\d+)?\W*", re.I)
# One that the sentence needs, as in "described in [3]", stays.
_CITATIONS = re.compile(
    r"(?<!\b(?:in|by|of|to))(?<!\bsee)(?<!\bfrom)(?<! ) ?\[\d{1,3}(?:[,–-] ?\d{1,3})*\]"
)
_CLOSED = re.compile(r"""[.!?:]["'”’)]*\Z""")
_LONGEST_HEADING = 100

Page = Sequence[Line]


def pdf_blocks(file: Readable) -> Iterator[Block]:
    pages = [
        [each for each in page if each.text]
        for page in read_pages(read_bytes(file, MAX_DECODED_BYTES))
    ]
    if not any(pages):
        raise SkillQGError(
            f"{file}: has no text layer, so it is probably a scan; run OCR on it first"
        )
    sizes: Counter[float] = Counter()
    for line in (line for page in pages for line in page):
        sizes[line.size] += len(line.text)
    size = sizes.most_common(1)[0][0]
    lines = [line for page in _without_furniture(pages) for line in _above_notes(page, size)]
    # In a typescript, fixed width does not mean code.
    if 2 * sum(line.fixed_width for line in lines) < len(lines):
        lines = [line for line in lines if not line.fixed_width]
    return sentences_only(_Layout(lines, size).blocks())


def _without_furniture(pages: Sequence[Page]) -> Iterator[Page]:
    """A line at a page's edge goes if its like is on other pages, or it counts the pages."""

    def edges(page: Page) -> set[Line]:
        ordered = sorted(page, key=lambda line: line.height)
        return {*ordered[:2], *ordered[-2:]}

    def signs(line: Line) -> Iterator[tuple[object, ...]]:
        place = round(line.height / 4)
        yield place, re.sub(r"\d+", "#", line.text) if len(line.text) < 60 else line.text
        for number in re.findall(r"\A\d{1,4}\b|\b\d{1,4}\Z", line.text):
            yield place, int(number) - line.page

    seen = Counter(s for page in pages for s in {s for line in edges(page) for s in signs(line)})
    often = 2 if len(pages) < 5 else 3
    for page in pages:
        furniture = {
            line
            for line in edges(page)
            if _PAGE_NUMBER.fullmatch(line.text) or any(seen[s] >= often for s in signs(line))
        }
        yield [line for line in page if line not in furniture]


def _above_notes(page: Page, size: float) -> Page:
    lowest = min((line.height for line in page if line.size >= 0.93 * size), default=-1e9)
    return [line for line in page if line.height >= lowest]


class _Layout:
    def __init__(self, lines: Sequence[Line], size: float) -> None:
        self._lines, self._size = lines, size
        steps = (a.height - b.height for a, b in pairwise(lines) if a.size == b.size == size)
        self._leading = mode([round(each) for each in steps if each > 0] or [round(size)])
        self._width = median(
            [line.right - line.left for line in lines if len(line.text) > 30] or [0]
        )
        self._unwrapper = Unwrapper("\n".join(line.text for line in lines))
        larger = sorted({line.size for line in lines if line.size > 1.1 * size}, reverse=True)
        self._levels = {each: level for level, each in enumerate(larger, 1)}

    def _level(self, line: Line) -> int:
        bold = line.bold and line.size >= 0.93 * self._size
        return self._levels.get(line.size, len(self._levels) + 1 if bold else 0)

    def _is_short(self, line: Line) -> bool:
        return line.right - line.left < 0.8 * self._width

    def _continues(self, last: Line, line: Line) -> bool:
        closed = bool(_CLOSED.search(last.text))
        step = last.height - line.height if line.page == last.page else -1
        short = self._is_short(last)
        if abs(line.size - last.size) > 0.07 * self._size or _BULLET.match(line.text):
            return False
        if line.text[0].islower() and not _NUMBERED_ITEM.match(line.text):
            return True
        # After a full stop, a short line that is no sentence is a heading.
        if closed and self._is_short(line) and not is_sentence(line.text):
            return False
        if step > 1.3 * self._leading * line.size / self._size:
            return False
        if _NUMBERED_ITEM.match(line.text) and (short or is_sentence(last.text)):
            return False
        indented = step > 0 and line.left > last.left + self._size
        return not (short or (closed and indented)) or (last.size == line.size in self._levels)

    def blocks(self) -> Iterator[Block]:
        paragraphs: list[list[Line]] = []
        for line in self._lines:
            # A figure at the top of a page can stand in the middle of a sentence.
            if (
                paragraphs
                and CAPTION.match(paragraphs[-1][0].text)
                and _CLOSED.search(paragraphs[-1][-1].text)
                and line.text[0].islower()
            ):
                paragraphs.pop()
            if (
                paragraphs
                and not CAPTION.match(line.text)
                and self._continues(paragraphs[-1][-1], line)
            ):
                paragraphs[-1].append(line)
            else:
                paragraphs.append([line])
        for lines in paragraphs:
            text = _CITATIONS.sub("", self._unwrapper.joined([line.text for line in lines]))
            text = text[bullet.end() :] if (bullet := _BULLET.match(text)) else text
            level = min(map(self._level, lines))
            is_heading = level and len(text) <= _LONGEST_HEADING and not text.endswith((".", ":"))
            yield Block(text, level if is_heading else 0, _page_starts(lines, len(text)))


def _page_starts(lines: Sequence[Line], length: int) -> tuple[tuple[int, int], ...]:
    """To within a few characters, since joining the lines has changed their lengths."""
    starts: dict[int, int] = {}
    offset, whole = 0, sum(len(line.text) for line in lines)
    for line in lines:
        starts.setdefault(line.page, offset * length // whole)
        offset += len(line.text)
    return tuple((start, page) for page, start in starts.items())
