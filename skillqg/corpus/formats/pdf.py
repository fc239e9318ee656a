"""PDF: lines to headings and paragraphs, without running headers, footnotes, tables and code."""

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
    r"(?<!\b(?:in|by|of|to))(?<!\bsee)(?<!\bfrom)(?<! ) ?\[\d{1,3}(?:[,–-] ?\d{1,3})*\]",
    re.I,
)
_CLOSED = re.compile(r"""[.!?:]["'”’)]*\Z""")
# A heading may end in a full stop if it has a section number or trails off.
_NO_HEADING = re.compile(r"(?!\d+\.\d).*(?::|(?<!\. \. )(?<!\.\.)\.)")
_BROKEN_LINK = re.compile(r"https?:\n//|(?:://|www\.)\S*(?:[_=-]\n|\.\n[a-z\d]\S*/)")
_NOTE_MARKS = ("†", "‡")
_LONGEST_HEADING = 100
_FEWEST_ROWS = 3
_MOST_WORDS_PER_CELL = 4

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
        lines = list(_without_code(lines))
    return sentences_only(_Layout(list(_without_tables(lines)), size).blocks())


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
    full_size = [line for line in page if line.size >= 0.93 * size]
    lowest = min(full_size, key=lambda line: line.height, default=None)
    # Small type straight under a heading is that heading's text.
    if lowest is None or (lowest.bold and lowest.size > 1.1 * size):
        return page
    return [line for line in page if line.height >= lowest.height]


def _without_code(lines: Sequence[Line]) -> Iterator[Line]:
    """A name or link in fixed width stays where it ends the sentence on the line above."""
    for last, line in pairwise([*lines[:1], *lines]):
        below = last.size == line.size and 0 < last.height - line.height < 1.5 * line.size
        wrapped = below and not last.fixed_width and not _CLOSED.search(last.text)
        if not line.fixed_width or (wrapped and _CLOSED.search(line.text)):
            yield line


def _without_tables(lines: Sequence[Line]) -> Iterator[Line]:
    """A table is a run of lines of short cells, with a gap that goes down through them."""

    def is_row(line: Line) -> bool:
        return len(line.text.split()) <= _MOST_WORDS_PER_CELL * (len(line.gaps) + 1)

    runs: list[list[Line]] = []
    for line in lines:
        above = runs[-1][-1].gaps if runs and is_row(runs[-1][-1]) else ()
        if is_row(line) and any(a < d and c < b for a, b in above for c, d in line.gaps):
            runs[-1].append(line)
        else:
            runs.append([line])
    return (line for run in runs if len(run) < _FEWEST_ROWS for line in run)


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

    def _continues(self, paragraph: Sequence[Line], line: Line, following: Line) -> bool:
        first, last = paragraph[0], paragraph[-1]
        closed = bool(_CLOSED.search(last.text))
        step = last.height - line.height if line.page == last.page else -1
        short = self._is_short(last)
        apart = step > 1.3 * self._leading * line.size / self._size
        label = self._is_short(line) and not is_sentence(line.text)
        if abs(line.size - last.size) > 0.07 * self._size or _BULLET.match(line.text):
            return False
        # A link that cannot be broken leaves the line before it short.
        link = not (closed or apart) and line.text.startswith(("(http", "(www."))
        if link or (line.text[0].islower() and not _NUMBERED_ITEM.match(line.text)):
            return not (short and apart and label)
        indented = step > 0 and line.left > last.left + self._size
        in_item = _NUMBERED_ITEM.match(first.text)
        # Under a hanging indent, only a paragraph's first line stands out to the left.
        hanging = indented and last is first and (in_item or abs(following.left - line.left) < 2)
        # After a full stop, a short line that is no sentence is a heading.
        if apart or (closed and label and not hanging):
            return False
        if _NUMBERED_ITEM.match(line.text) and (
            short or is_sentence(last.text) or (in_item and line.left < first.left + 2)
        ):
            return False
        ended = short or (closed and indented and not hanging)
        return not ended or (last.size == line.size in self._levels)

    def _drop_figure(self, paragraphs: list[list[Line]], line: Line) -> None:
        """A figure, with its labels and caption, can stand in the middle of a sentence."""
        if not (paragraphs and CAPTION.match(paragraphs[-1][0].text) and line.text[0].islower()):
            return
        caption = paragraphs[-1][-1]
        if _CLOSED.search(caption.text) or caption.page != line.page:
            paragraphs.pop()
            while paragraphs and (last := paragraphs[-1][-1]).page == caption.page:
                if last.size == line.size or is_sentence(last.text):
                    return
                paragraphs.pop()

    def _text(self, lines: Sequence[Line]) -> str:
        texts = [lines[0].text]
        for line in lines[1:]:
            if _BROKEN_LINK.search(f"{texts[-1][-200:]}\n{line.text}"):
                texts[-1] += line.text
            else:
                texts.append(line.text)
        text = _CITATIONS.sub("", self._unwrapper.joined(texts))
        return text[bullet.end() :] if (bullet := _BULLET.match(text)) else text

    def blocks(self) -> Iterator[Block]:
        paragraphs: list[list[Line]] = []
        for line, following in pairwise([*self._lines, *self._lines[-1:]]):
            self._drop_figure(paragraphs, line)
            if (
                paragraphs
                and not CAPTION.match(line.text)
                and self._continues(paragraphs[-1], line, following)
            ):
                paragraphs[-1].append(line)
            else:
                paragraphs.append([line])
        for lines in paragraphs:
            text = self._text(lines)
            if text.startswith(_NOTE_MARKS):
                continue
            level = min(map(self._level, lines))
            is_heading = level and len(text) <= _LONGEST_HEADING and not _NO_HEADING.fullmatch(text)
            yield Block(text, level if is_heading else 0, _page_starts(lines, len(text)))


def _page_starts(lines: Sequence[Line], length: int) -> tuple[tuple[int, int], ...]:
    """To within a few characters, since joining the lines has changed their lengths."""
    starts: dict[int, int] = {}
    offset, whole = 0, sum(len(line.text) for line in lines)
    for line in lines:
        starts.setdefault(line.page, offset * length // whole)
        offset += len(line.text)
    return tuple((start, page) for page, start in starts.items())
