"""HTML: the main text, without navigation, notes, tables of figures and code."""

import re
from collections.abc import Iterator
from typing import Any

import lxml.etree
import lxml.html

from skillqg.corpus.contents import MAX_MARKUP_BYTES, Readable, read_text
from skillqg.corpus.prose import Block, is_sentence, is_title, sentences_only
from skillqg.errors import SkillQGError

MAX_DEPTH = 2000
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_INLINE = frozenset(
    """a abbr acronym b bdi bdo big br cite code data del dfn em font i img ins kbd mark math mi mn
    mo mrow nobr q s samp small span strike strong sub sup time tt u var wbr""".split()
)
_LEFT_OUT = frozenset(
    """address annotation aside audio button canvas caption cnx-pi del dialog figcaption figure
    footer head iframe label menu nav noscript object rt script select style svg template textarea
    video""".split()
)
# Whole words of a class, id or role that mark what is not the text.
_MARKERS = frozenset(
    """advert advertisement banner breadcrumb breadcrumbs caption comments complementary
    contentinfo cookie cookie-banner cookies doc-endnotes doc-footnote doc-noteref doc-toc exercise
    fnanchor footer footnote footnote-ref footnoteref footnotes headerlink hatnote infobox linenum
    menu mw-editsection navbar navbox navigation newsletter noteref pagebreak pagenum pageno
    reference references reflist related share sidebar sourcecode sr-only toc""".split()
)
_MARKING_ATTRIBUTES = ("class", "id", "role", "epub:type", "data-type")
_HIDDEN = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden")
_NOTE_MARK = re.compile(r"\s*(?:\[[^\]]{1,20}\]|[\d*†‡]{1,3})\s*")
_INLINE_NOTE = re.compile(r" ?\[(?:Footnote|Sidenote|Illustration)(?: \w+)?:[^\[\]]{0,2000}\]")
# A no-break space on its own binds two words; in a run, it only indents.
_SPACE = re.compile(r"[ \t\n\r\f\xa0]{2,}|[\t\n\r\f]")
_QUOTATION = re.compile(r'["“][^"“”]+["”]')
_BYLINE = re.compile(r"by [A-Z]")
_DATED = re.compile(r".{0,100}, \d{4}\.")
_BREAK = "\x00"
_SUPERSCRIPTS = str.maketrans("0123456789-", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻")


def html_blocks(file: Readable) -> Iterator[Block]:
    return sentences_only(markup_blocks(file, read_text(file, MAX_MARKUP_BYTES)))


def markup_blocks(file: object, markup: str) -> Iterator[Block]:
    parser = lxml.html.HTMLParser(
        encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True
    )
    root = lxml.etree.fromstring(markup.encode(), parser) if markup.strip() else None
    # Past its own limit on depth, the parser would silently drop the rest.
    if any("depth" in entry.message.lower() for entry in parser.error_log):
        raise SkillQGError(f"{file}: its elements are nested more than {MAX_DEPTH:,} deep")
    if root is not None:
        mains: Any = root.xpath("//main | //*[@role='main']") or root.xpath("//article")
        whole = sum(map(len, root.xpath("//p//text()")))
        is_main = len(mains) == 1 and 2 * len(mains[0].text_content()) > whole
        yield from _without_false_headings(_blocks(mains[0] if is_main else root))


def _without_false_headings(blocks: Iterator[Block]) -> Iterator[Block]:
    """Books also use heading tags for their looks: for a byline, or for the words on a sign."""
    previous = Block("")
    for block in blocks:
        if not previous.level and previous.text.endswith(":") and _QUOTATION.fullmatch(block.text):
            block = Block(block.text)
        if not (previous.level and block.level and _BYLINE.match(block.text)):
            yield block
        previous = block


def _is_signature(text: str) -> bool:
    return bool(_DATED.fullmatch(text)) and is_title(text)


def _is_left_out(element: Any) -> bool:
    tag, marks = element.tag, " ".join(element.get(each, "") for each in _MARKING_ATTRIBUTES)
    if tag == "pre":
        # Project Gutenberg's older pages put their start and end marks here.
        return "PROJECT GUTENBERG" not in element.text_content()
    if tag in ("sup", "a") and _NOTE_MARK.fullmatch(text := element.text_content()):
        link = element if tag == "a" else element.find("a")
        return "[" in text or (link is not None and link.get("href", "").startswith("#"))
    if tag == "header":
        return element.find(".//h1") is None
    hidden = element.get("hidden") is not None or _HIDDEN.search(element.get("style", ""))
    marked = tag not in ("html", "body", *_HEADINGS) and _MARKERS.intersection(
        marks.lower().split()
    )
    return bool(tag in _LEFT_OUT or hidden or marked)


def _blocks(root: Any) -> Iterator[Block]:
    pieces: list[str] = []
    linked, open_tags = 0, dict.fromkeys(("a", "td", "th", "sup", *_HEADINGS), 0)

    def add(text: str | None) -> None:
        nonlocal linked
        if text:
            raised = open_tags["sup"] and text.lstrip("-").isdigit()
            pieces.append(text.translate(_SUPERSCRIPTS) if raised else text)
            linked += len(text.strip()) * bool(open_tags["a"])

    def finish() -> Iterator[Block]:
        nonlocal linked
        whole, links = "".join(pieces), linked
        pieces.clear()
        linked = 0
        level = next((depth for tag, depth in _HEADINGS.items() if open_tags[tag]), 0)
        # Two line breaks in a row are an old way to end a paragraph.
        for part in [whole] if level else re.split(rf"{_BREAK}\s*{_BREAK}", whole):
            text = _SPACE.sub(" ", part.replace(_BREAK, " ").replace("\u00ad", ""))
            text = _INLINE_NOTE.sub("", text).strip()
            cell = open_tags["td"] or open_tags["th"]
            apart = links > 0.8 * len(whole.strip()) or (cell and not is_sentence(text))
            signed = _BREAK in part and _is_signature(text)
            if text and (level or not (apart or signed)):
                yield Block(text, level)

    walker = lxml.etree.iterwalk(root, events=("start", "end"))
    skipped = None
    for event, element in walker:
        tag = element.tag
        if tag not in _INLINE:
            yield from finish()
        counted = tag in open_tags and (tag != "a" or element.get("href") is not None)
        if event == "end":
            if counted and element is not skipped:
                open_tags[tag] -= 1
            add(element.tail if element is not root else None)
        elif element is not root and _is_left_out(element):
            skipped = element
            walker.skip_subtree()
        else:
            if counted:
                open_tags[tag] += 1
            add(_BREAK if tag == "br" else None)
            add(
                re.sub(r"\n\s*\n", 2 * _BREAK, element.text or "") if tag == "pre" else element.text
            )
    yield from finish()
