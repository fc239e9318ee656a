"""From a document's headings and paragraphs to sections that hold only its prose."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from skillqg.text.words import FUNCTION_WORDS, WORD


class Block(NamedTuple):
    text: str
    # A heading's depth, from 1. A paragraph has 0.
    level: int = 0
    # Offsets in `text`, and the page that each is on.
    pages: tuple[tuple[int, int], ...] = ()


class Section(NamedTuple):
    heading: str | None
    text: str
    pages: tuple[tuple[int, int], ...] = ()


_GUTENBERG_START = re.compile(r"^\*\*\* ?START OF TH\w+ PROJECT GUTENBERG[^*]*\*\*\*", re.M | re.I)
_GUTENBERG_END = re.compile(r"^(?:\*\*\* ?)?END OF (?:TH\w+ )?PROJECT GUTENBERG", re.M | re.I)
_GUTENBERG_CREDIT = re.compile(r"\s*(?:This e-?\w+ was )?(?:Produced|Prepared|Scanned) by\b", re.I)
_APPARATUS = re.compile(
    r"(?:[\dA-Z][\d.]*\s+)?(?:references?|bibliography|works cited|literature cited|index"
    r"|(?:foot|end)notes|further (?:reading|research)|external links|see also|acknowledge?ments?"
    r"|(?:review|critical thinking) questions|section quiz|short answer)\W*",
    re.I,
)
# These may also be a subject, so only the entries under them go.
_SOURCES = re.compile(r"sources?|notes|resources", re.I)
_CITATION = re.compile(
    r".{0,200}?(?:[,.] \(?(?:1[6-9]|20)\d\d[a-z]?[,.;)]|\(\d{4}\)|\bpp?\. ?\d|www\.|://)"
)
_CONTENTS = re.compile(r"(?:table of )?contents\W*|list of (?:figures|tables|illustrations)", re.I)
_CONTENTS_ENTRY = re.compile(r"(?:\. ?){3}\s*(?:\d+|[ivxlc]+)\Z")
CAPTION = re.compile(r"(?:Fig(?:ure|\.)?|Table) ?\d[\d.-]*[.:]\s")
# A note's number may follow the stop, but "$1,000" and "7.25" have no stop in them.
_SENTENCE_END = re.compile(
    r"""(?!(?<=\d).\d)[.!?…:;,—-](?:["'”’»)\]_*\d]|(?<=\d)[,-](?=\d))*\Z|; (?:and|or)\Z"""
)
# A numbered clause is prose, but a numbered question or a few words are a section's title.
_NUMBER = r"(?:(?:§|Sec\.|Section)\s?\d[\d.]*|\d+\.\d[\d.]*)\s+"
_NUMBERED_TITLES = re.compile(
    rf"(?:{_NUMBER}[A-Z][^.?]{{1,150}}\?\s*)+|(?=§){_NUMBER}[A-Z]\S*(?: \S+){{0,2}}"
)
_AUTHOR = re.compile(r"[A-Z][\w'’-]+, [A-Z]\w*(?:\.? [A-Z]){0,3}\. (\(\d{4}\)\. )?")
_LINK = re.compile(r"\S*://\S+|\S+@\S+")
# A paragraph this long is prose even without a full stop.
_SURELY_PROSE = 5
_SHORTEST_STEP = 3
_RESUMING_PARAGRAPHS = 3
# Sections are cut by one worker each, so a book without headings is divided.
_LONGEST_SECTION = 1 << 20


def without_gutenberg_wrapper(text: str) -> str:
    if start := _GUTENBERG_START.search(text):
        end = _GUTENBERG_END.search(text, start.end())
        text = text[start.end() : end.start() if end else None]
        return re.sub(r"\A\s*(?:.+\n)+", "", text) if _GUTENBERG_CREDIT.match(text) else text
    return text


def is_sentence(text: str) -> bool:
    return _SENTENCE_END.search(text[-12:]) is not None


def is_title(text: str) -> bool:
    """Nearly all of its words that could have a capital have one."""
    found = [word for word in WORD.findall(text[:2000]) if word not in FUNCTION_WORDS]
    return bool(found) and 4 * sum(word.islower() for word in found) <= len(found)


def _is_reference(text: str) -> bool:
    """Such as "Quill, M. (1994). Lamps" or "Quill, Mara. Old Lamps, Tern Press, 1994."."""
    author = _AUTHOR.match(text)
    return bool(author and (author[1] or (_CITATION.match(text) and is_title(text))))


def _ends_list(text: str) -> bool:
    return is_sentence(text) and not text.endswith((",", ";", "; and", "; or"))


def sentences_only(blocks: Iterable[Block]) -> Iterator[Block]:
    """For laid-out documents: without labels, captions, links and Project Gutenberg's wrapper."""
    listed = list(blocks)
    start = next((n + 1 for n, each in enumerate(listed) if _GUTENBERG_START.search(each.text)), 0)
    in_list = in_steps = False
    for block in listed[start:]:
        if start and _GUTENBERG_END.match(block.text):
            return
        bare = _LINK.sub("", block.text) if "://" in block.text or "@" in block.text else block.text
        size = len(bare.split())
        # After a line without a full stop, a shorter one is the list's next step. On a page,
        # it is as likely to be a table's next row.
        enough = _SHORTEST_STEP if in_steps and not block.pages else _SURELY_PROSE
        if block.level:
            in_list = in_steps = False
            yield block
        elif CAPTION.match(bare) or (start and _GUTENBERG_CREDIT.match(bare)):
            continue
        elif _NUMBERED_TITLES.fullmatch(bare) or _is_reference(bare):
            in_list = in_steps = False
        # Under "You will need:", a few words without a full stop are an item, not a label.
        elif size and (
            in_list or is_sentence(block.text) or (size >= enough and not is_title(bare))
        ):
            in_steps = not is_sentence(block.text)
            in_list = bare.endswith(":") or (in_list and not _ends_list(bare))
            if 2 * len(bare) > len(block.text):
                yield block


def _without_apparatus(blocks: Iterable[Block]) -> Iterator[Block]:
    """A reference list or the like ends at the next heading of its rank, or where prose resumes.

    Not every heading is recognised, and "References" or "Index" can be a subject.
    """
    level, held = 0, list[Block]()
    for block in blocks:
        if block.level and not 0 < level < block.level:
            level = block.level if _APPARATUS.fullmatch(block.text) else 0
        if block.level or not level:
            held = []
            yield block
            continue
        is_prose = len(block.text) > 150 and is_sentence(block.text) and block.text[-1] != "?"
        held = [*held, block] if is_prose and not _CITATION.match(block.text) else []
        if len(held) == _RESUMING_PARAGRAPHS:
            yield from held
            level = 0


def sections(blocks: Iterable[Block]) -> Iterator[Section]:
    heading: str | None = None
    body: list[Block] = []
    size, in_contents = 0, False
    for block in _without_apparatus(blocks):
        if (block.level or size > _LONGEST_SECTION) and body:
            yield _section(heading, body)
            body, size = [], 0
        if block.level:
            heading, in_contents = block.text, bool(_CONTENTS.fullmatch(block.text))
            continue
        # Rules such as "* * *" hold nothing to ask about.
        if not any(map(str.isalnum, block.text)) or _CONTENTS_ENTRY.search(block.text[-40:]):
            continue
        if in_contents and is_sentence(block.text) and not is_title(block.text):
            heading, in_contents = None, False
        cited = heading and _SOURCES.fullmatch(heading) and _CITATION.match(block.text)
        if not (in_contents or cited):
            body.append(block)
            size += len(block.text)
    if body:
        yield _section(heading, body)


def _section(heading: str | None, body: list[Block]) -> Section:
    pages, offset = [], 0
    for block in body:
        pages += [(offset + start, page) for start, page in block.pages]
        offset += len(block.text) + 2
    return Section(heading, "\n\n".join(block.text for block in body), tuple(pages))
