"""Plain text: paragraphs come apart by blank lines."""

import re
from collections.abc import Iterator

from skillqg.corpus.contents import Readable, read_text
from skillqg.corpus.prose import Block, is_sentence, is_title, without_gutenberg_wrapper
from skillqg.corpus.unwrapping import Unwrapper

_GUTENBERG_NOTE = re.compile(
    r"\[(?:Illustration|Sidenote|Footnote|Project Gutenberg|Transcriber)[^\]]{0,2000}\]"
    r"|\{[\divxl]{1,5}\}|^\|",
    re.M,
)
_GUTENBERG_ITALICS = re.compile(r"(?<![^\W_])_([^\s_][^_]{0,400}?)_")
_NUMBERED_HEADING = re.compile(
    r"(?:CHAPTER|Chapter|PART|Part|BOOK|Book) (?:\d+|[IVXLC]+|[A-Z][A-Za-z-]+)"
    r"(?:[.:]|\Z| ?[-—]| [A-Z])"
    r"|[IVXLC]+\.?\Z|[IVXLC]+\. [A-Z][^a-z]*\Z|#{1,6} |(?:Contents|References|Bibliography)\Z"
)
_CONTENTS_LINE = re.compile(r"(?:(?i:chapter) )?(?:[IVXLC]+|\d+)\b")
_LONGEST_HEADING = 80
# No one wraps lines this long, so each such line is a paragraph.
_LONGEST_WRAPPED_LINE = 160


def text_blocks(file: Readable) -> Iterator[Block]:
    return blocks_of(read_text(file))


def blocks_of(text: str) -> Iterator[Block]:
    book = without_gutenberg_wrapper(text)
    if is_book := book is not text:
        text = _GUTENBERG_ITALICS.sub(r"\1", _GUTENBERG_NOTE.sub("", book))
    heading = None
    for paragraph in _paragraphs(text):
        # A printed book's title page and contents hold no sentences.
        label = is_book and not is_sentence(paragraph) and is_title(paragraph)
        if label and len(paragraph) > _LONGEST_HEADING:
            continue
        if not (label or _is_heading(paragraph)):
            heading = None
            yield Block(paragraph)
            continue
        # A title in capitals right under "CHAPTER II" belongs with it.
        numbered = _NUMBERED_HEADING.match(paragraph)
        title = f"{heading} {paragraph}" if heading and not numbered else paragraph.lstrip("# ")
        heading = title if numbered and title.lower() != "contents" else None
        yield Block(title, level=1)


def _paragraphs(text: str) -> Iterator[str]:
    unwrapper = Unwrapper(text)
    for block in re.split(r"\n\s*\n", text):
        lines = [" ".join(line.split()) for line in block.split("\n") if line.strip()]
        if lines and not _lists_chapters(lines):
            wrapped = max(map(len, lines)) <= _LONGEST_WRAPPED_LINE
            yield from [unwrapper.joined(lines)] if wrapped else lines


def _lists_chapters(lines: list[str]) -> bool:
    numbered = [line for line in lines if _CONTENTS_LINE.match(line)]
    titles = sum(not line.endswith(".") or line.isupper() or line.istitle() for line in numbered)
    return len(lines) > 3 and titles > 0.7 * len(lines)


def _is_heading(paragraph: str) -> bool:
    if len(paragraph) > _LONGEST_HEADING:
        return False
    shouted = paragraph.isupper() and paragraph[0].isalnum() and paragraph[-1].isalnum()
    return shouted or bool(_NUMBERED_HEADING.match(paragraph))
