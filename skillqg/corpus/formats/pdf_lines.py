"""A PDF page's lines of text, with their place and type, and without line numbers."""

import ctypes
import math
import re
import threading
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from statistics import median
from typing import Any, NamedTuple

import pypdfium2
import pypdfium2.raw as pdfium

# PDFium is not safe to call from two threads, even on different documents.
_ONE_AT_A_TIME = threading.Lock()
_BOLD = re.compile(rb"Bold|Black|Heavy|Demi|Medi\b|CMBX|SFBX", re.I)
_FIXED = re.compile(rb"Mono|Courier|Consol|Menlo|CMTT|SFTT|Typewriter", re.I)
# PDFium's mark for a hyphen that ends a line.
_LINE_END_HYPHENS = (0x02, 0xFFFE)
_FEWEST_LINE_NUMBERS = 3
_MARKER = re.compile(r"[\W\d]+|o|\(?\w{1,4}[.)]")


class Line(NamedTuple):
    text: str
    page: int
    left: float
    right: float
    # From the bottom of the page.
    height: float
    size: float
    bold: bool
    fixed_width: bool
    # The ends of each space that is wide enough to part a table's columns.
    gaps: tuple[tuple[float, float], ...]


class _Word(NamedTuple):
    """Characters of one size with no space between them."""

    text: str
    spaced: bool
    left: float
    right: float
    height: float
    size: float
    font: bytes


def read_pages(content: bytes) -> list[list[Line]]:
    with _ONE_AT_A_TIME:
        document = pypdfium2.PdfDocument(content)
        try:
            pages = []
            for number, page in enumerate(document, 1):
                words = _without_line_numbers(list(_words(page.get_textpage())))
                words = list(_with_underscores(words, page))
                pages.append([line for each in _by_line(words) for line in _lines(each, number)])
                page.close()
            return pages
        finally:
            document.close()


def _words(page: Any) -> Iterator[_Word]:
    raw, matrix, name = page.raw, pdfium.FS_MATRIX(), ctypes.create_string_buffer(128)
    x, y = ctypes.c_double(), ctypes.c_double()

    def kind(index: int) -> float:
        """The size of a character; zero for a space, and for one that is not upright."""
        if codes[index] not in _LINE_END_HYPHENS and not chr(codes[index]).strip():
            return 0
        pdfium.FPDFText_GetMatrix(raw, index, matrix)
        size = pdfium.FPDFText_GetFontSize(raw, index) * math.hypot(matrix.c, matrix.d)
        return round(size, 1) if abs(matrix.b) <= abs(matrix.a) / 4 or sideways else 0

    codes = [pdfium.FPDFText_GetUnicode(raw, index) for index in range(page.count_chars())]
    codes = [code if code <= 0x10FFFF else 0xFFFD for code in codes]
    sideways, spaced = bool(page.page.get_rotation() % 180), True
    for size, group in groupby(range(len(codes)), kind):
        for indexes in _until_hyphens(list(group), codes) if size else ():
            first, last = indexes[0], indexes[-1]
            text = "".join("-" if codes[n] in _LINE_END_HYPHENS else chr(codes[n]) for n in indexes)
            pdfium.FPDFText_GetCharOrigin(raw, first, x, y)
            pdfium.FPDFText_GetFontInfo(raw, first, name, len(name), None)
            box = page.get_charbox(last)
            place = (y.value, box[3], -x.value) if sideways else (x.value, box[2], y.value)
            yield _Word(text, spaced, *place, size, name.value)
            spaced = False
        spaced = not size


def _until_hyphens(indexes: list[int], codes: Sequence[int]) -> Iterator[list[int]]:
    start = 0
    for end, index in enumerate(indexes, 1):
        if codes[index] in _LINE_END_HYPHENS or end == len(indexes):
            yield indexes[start:end]
            start = end


def _without_line_numbers(words: list[_Word]) -> list[_Word]:
    """They count up at one step, in a column that the text does not cross."""
    numbers = [word for word in words if word.text.isdecimal() and len(word.text) < 6]
    columns: dict[int, list[_Word]] = defaultdict(list)
    for word in numbers:
        for x in range(math.floor(word.left), math.ceil(min(word.right, word.left + 50))):
            columns[x].append(word)
    if not columns:
        return words
    x, column = max(columns.items(), key=lambda each: len(each[1]))
    steps = Counter(int(b.text) - int(a.text) for a, b in pairwise(column))
    counting = max(steps[1], steps[5]) + 1
    crossing = sum(word.left <= x <= word.right for word in words) - len(column)
    if counting < max(_FEWEST_LINE_NUMBERS, 0.6 * len(column), 2 * crossing):
        return words
    return [word for word in words if word not in column]


def _with_underscores(words: Sequence[_Word], page: Any) -> Iterator[_Word]:
    """TeX draws an underscore as a rule, which leaves a space in the text."""
    rules = defaultdict(list)
    for path in page.get_objects([pdfium.FPDF_PAGEOBJ_PATH], max_depth=1):
        left, bottom, right, top = path.get_bounds()
        if top - bottom < 1.5 and 2 < right - left < 10:
            rules[round(bottom)].append((left, right))
    yield from words[:1]
    for last, word in pairwise(words):
        near = (rule for n in (-1, 0) for rule in rules.get(round(word.height) + n, ()))
        if 0 < word.left - last.right < word.size and any(
            last.right - 1 < left and right < word.left + 1 for left, right in near
        ):
            yield word._replace(text=f"_{word.text}", spaced=False)
        else:
            yield word


def _by_line(words: Sequence[_Word]) -> Iterator[list[_Word]]:
    line: list[_Word] = []
    for word in words:
        if line and abs(word.height - line[-1].height) > 0.6 * max(word.size, line[-1].size):
            yield line
            line = []
        line.append(word)
    if line:
        yield line


def _lines(words: Sequence[_Word], page: int) -> list[Line]:
    """A bold heading that runs into its paragraph, after a wider space, gets a line of its own."""
    n = next((n for n, word in enumerate(words) if not _BOLD.search(word.font)), 0)
    if n and words[0].text[0].isupper() and words[n].text[0].isupper():
        spaces = [b.left - a.right for a, b in pairwise(words)]
        if words[n - 1].text[-1].isalpha() and spaces[n - 1] > 1.25 * median(spaces):
            return [_line(words[:n], page), _line(words[n:], page)._replace(left=words[0].left)]
    return [_line(words, page)]


def _line(words: Sequence[_Word], page: int) -> Line:
    sizes: Counter[float] = Counter()
    for word in words:
        sizes[word.size] += len(word.text)
    size, text = sizes.most_common(1)[0][0], ""
    height = next(word.height for word in words if word.size == size)
    for word in words:
        raised = word.size < 0.85 * size and word.height > height + size / 6
        if not (raised and re.fullmatch(r"[\d,*†‡–-]+", word.text)):
            text += " " * word.spaced + word.text
        # After a number or a unit it is a power. Otherwise it points to a note.
        elif re.search(r"(?:\d|\b(?:[ck]?m|ft|[a-z]))\Z", text[-4:]) and len(word.text) < 3:
            text += word.text.translate(str.maketrans("0123456789–-", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁻"))
    # Characters outside the basic plane come as two halves, and ligatures are only typography.
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    text = re.sub("[\ufb00-\ufb06]", lambda found: unicodedata.normalize("NFKC", found[0]), text)
    lettered = [word for word in words if any(map(str.isalpha, word.text))] or words
    bold = all(_BOLD.search(word.font) for word in lettered)
    fixed = all(_FIXED.search(word.font) for word in lettered)
    cells = words[1:] if _MARKER.fullmatch(words[0].text) else words
    gaps = tuple((a.right, b.left) for a, b in pairwise(cells) if b.left - a.right > 1.1 * size)
    return Line(text.strip(), page, words[0].left, words[-1].right, height, size, bold, fixed, gaps)
