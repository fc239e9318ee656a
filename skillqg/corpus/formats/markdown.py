"""Markdown, by way of HTML."""

import re
from collections.abc import Iterator
from html import unescape

from markdown_it import MarkdownIt
from mdit_py_plugins.deflist import deflist_plugin
from mdit_py_plugins.footnote import footnote_plugin

from skillqg.corpus.contents import MAX_MARKUP_BYTES, Readable, read_text
from skillqg.corpus.formats.html import markup_blocks
from skillqg.corpus.prose import Block, is_sentence, sentences_only
from skillqg.errors import SkillQGError

MAX_DEPTH = 100
_FRONT_MATTER = re.compile(r"\A---\n((?:[\w-]+:.*\n)(?:.*\n){0,200}?)---\n")
_TITLE = re.compile(r"""^title: *["']?(.+?)["']? *$""", re.M)
# Kramdown's attributes and block ends, Liquid's tags, heading anchors, and links without words.
_SITE_MARKUP = re.compile(
    r"\{:[^}\n]{0,300}\}|^\^$|\{%[^%\n]{0,300}%\}|\{#[\w-]+\}"
    r"| ?\(\[\\\[link\\\]\]\([^)\s]{0,200}\)\)|\[\\\[link\\\]\]\([^)\s]{0,200}\)",
    re.M,
)
# In a web page, labels belong to a form. Here they are the items of a checklist.
_LABEL_TAG = re.compile(r"</?label\b[^<>]*>")
_BOLD_LINE = re.compile(r"^<p><strong>([^<]{1,80})</strong></p>$", re.M)


def markdown_blocks(file: Readable) -> Iterator[Block]:
    text = read_text(file, MAX_MARKUP_BYTES)
    if front := _FRONT_MATTER.match(text):
        title = _TITLE.search(front[1])
        text = (f"# {title[1]}\n\n" if title else "") + text[front.end() :]
    parser = MarkdownIt("commonmark", {"maxNesting": MAX_DEPTH})
    parser.enable(["table", "strikethrough"]).use(footnote_plugin).use(deflist_plugin)
    notes: dict[str, object] = {}
    tokens = parser.parse(_SITE_MARKUP.sub("", text), notes)
    # Past that depth, the parser silently drops what follows.
    if any(token.level >= MAX_DEPTH - 1 for token in tokens):
        raise SkillQGError(f"{file}: its lists or quotations are nested {MAX_DEPTH} deep")
    markup = _LABEL_TAG.sub("", parser.renderer.render(tokens, parser.options, notes))
    return sentences_only(markup_blocks(file, _BOLD_LINE.sub(_as_heading, markup)))


def _as_heading(line: re.Match[str]) -> str:
    return line[0] if is_sentence(unescape(line[1])) else f"<h6>{line[1]}</h6>"
