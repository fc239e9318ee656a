"""Word documents: the body, with tracked changes accepted."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import Any

import docx
from docx.oxml.ns import qn

from skillqg.corpus.contents import Readable, read_archive
from skillqg.corpus.prose import Block, is_sentence, sentences_only

_HEADING_STYLE = re.compile(r"heading (\d)|title")
_LEFT_OUT_STYLE = re.compile(r"toc|caption|code|preformatted|bibliography|index|table of|footnote")
_MARKS = {qn("w:tab"): " ", qn("w:br"): "\n", qn("w:cr"): "\n", qn("w:noBreakHyphen"): "-"}
_TEXT, _BOX, _CELL = qn("w:t"), qn("w:txbxContent"), qn("w:tc")
# A run may also name a property in order to switch it off.
_IS_ON = "[not(@w:val='0' or @w:val='false' or @w:val='off')]"
_RUNS = f".//w:r[not(ancestor::w:txbxContent or ancestor::w:moveFrom or w:rPr/w:vanish{_IS_ON})]"
_LONGEST_BOLD_HEADING = 80
# "If you apply by …" heads a column, and its cells finish the sentence.
_COLUMN_HEAD = re.compile(r"(?:\S+\s){0,8}\S*(?:…|\.\.\.)")


def docx_blocks(file: Readable) -> Iterator[Block]:
    return sentences_only(_blocks(docx.Document(read_archive(file))))


def _blocks(document: Any) -> Iterator[Block]:
    styles = {style.style_id: (style.name or "").lower() for style in document.styles}
    for paragraph in document.element.body.iter(qn("w:p")):
        within = {each.tag for each in paragraph.iterancestors()}
        style = styles.get(paragraph.style, "")
        runs = paragraph.xpath(_RUNS)
        written = "".join(map(_text_of, runs)).strip()
        if not written or _BOX in within or _LEFT_OUT_STYLE.search(style):
            continue
        if heading := _HEADING_STYLE.fullmatch(style):
            yield Block(_one_line(written), int(heading[1] or 1))
            continue
        # Many people make a heading by setting a line in bold, at times a paragraph's first.
        bold = "".join(map(_text_of, takewhile(_is_bold, runs))).strip()
        title = bold if written[len(bold) :].lstrip(" ")[:1] in ("", "\n") else ""
        if title and len(title) <= _LONGEST_BOLD_HEADING and not is_sentence(title):
            written = written[len(title) :]
            if _CELL not in within:
                yield Block(_one_line(title), 9)
        text = _one_line(written)
        if text and (_CELL not in within or _is_prose_in_cell(paragraph, text)):
            yield Block(text)


def _is_prose_in_cell(paragraph: Any, text: str) -> bool:
    if paragraph.xpath("preceding-sibling::w:p[1]"):
        return is_sentence(text) or bool(paragraph.xpath("w:pPr/w:numPr"))
    first_word = text.split()[0]
    continues = first_word[0].isalpha() and first_word.islower() and ". " not in text
    return is_sentence(text) and not continues and not _COLUMN_HEAD.fullmatch(text)


def _is_bold(run: Any) -> bool:
    return not _text_of(run).strip() or bool(run.xpath(f"w:rPr/w:b{_IS_ON}"))


def _one_line(text: str) -> str:
    return re.sub("[ \n]+", " ", text).strip()


def _text_of(run: Any) -> str:
    return "".join(
        each.text or "" if each.tag == _TEXT else _MARKS.get(each.tag, "") for each in run
    )
