"""Word documents: the body, with tracked changes accepted."""

import re
from collections.abc import Iterator
from typing import Any

import docx
from docx.oxml.ns import qn

from skillqg.corpus.contents import Readable, read_archive
from skillqg.corpus.prose import Block, is_sentence, sentences_only

_HEADING_STYLE = re.compile(r"heading (\d)|title")
_LEFT_OUT_STYLE = re.compile(r"toc|caption|code|preformatted|bibliography|index|table of|footnote")
_MARKS = {qn("w:tab"): " ", qn("w:br"): " ", qn("w:cr"): " ", qn("w:noBreakHyphen"): "-"}
_TEXT, _BOX, _CELL = qn("w:t"), qn("w:txbxContent"), qn("w:tc")
_RUNS = ".//w:r[not(ancestor::w:txbxContent or ancestor::w:moveFrom or w:rPr/w:vanish)]"
_LONGEST_BOLD_HEADING = 80


def docx_blocks(file: Readable) -> Iterator[Block]:
    return sentences_only(_blocks(docx.Document(read_archive(file))))


def _blocks(document: Any) -> Iterator[Block]:
    styles = {style.style_id: (style.name or "").lower() for style in document.styles}
    for paragraph in document.element.body.iter(qn("w:p")):
        within, style = (
            {each.tag for each in paragraph.iterancestors()},
            styles.get(paragraph.style, ""),
        )
        runs = [(run, _text_of(run)) for run in paragraph.xpath(_RUNS)]
        text = re.sub(" +", " ", "".join(text for _, text in runs)).strip()
        if not text or _BOX in within or _LEFT_OUT_STYLE.search(style):
            continue
        if heading := _HEADING_STYLE.fullmatch(style):
            yield Block(text, int(heading[1] or 1))
        elif is_sentence(text):
            yield Block(text)
        elif _CELL not in within:
            # Many people make a heading by setting a line in bold.
            bold = all(run.xpath("w:rPr/w:b[not(@w:val='0')]") for run, own in runs if own.strip())
            yield Block(text, 9 if bold and len(text) <= _LONGEST_BOLD_HEADING else 0)


def _text_of(run: Any) -> str:
    return "".join(
        each.text or "" if each.tag == _TEXT else _MARKS.get(each.tag, "") for each in run
    )
