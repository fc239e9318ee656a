"""EPUB: the HTML files of its spine, in order."""

import posixpath
import zipfile
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

import lxml.etree

from skillqg.corpus.contents import Readable, decoded, read_archive
from skillqg.corpus.formats.html import markup_blocks
from skillqg.corpus.prose import Block, sentences_only
from skillqg.errors import SkillQGError

_ENCRYPTION = "META-INF/encryption.xml"


def epub_blocks(file: Readable) -> Iterator[Block]:
    book = zipfile.ZipFile(read_archive(file))

    def xml(name: str) -> Any:
        return lxml.etree.fromstring(book.read(name), lxml.etree.XMLParser(resolve_entities=False))

    index = xml("META-INF/container.xml").find(".//{*}rootfile").get("full-path")
    package = xml(index)
    items = {item.get("id"): item for item in package.iter("{*}item")}
    spine = (items[each.get("idref")] for each in package.iter("{*}itemref"))
    chapters = dict.fromkeys(
        posixpath.normpath(posixpath.join(posixpath.dirname(index), unquote(item.get("href"))))
        for item in spine
        if "html" in item.get("media-type", "") and "nav" not in item.get("properties", "").split()
    )
    locked = xml(_ENCRYPTION).iter("{*}CipherReference") if _ENCRYPTION in book.namelist() else ()
    if any(unquote(each.get("URI", "")) in chapters for each in locked):
        raise SkillQGError(f"{file}: its text is encrypted (DRM)")
    return sentences_only(
        block for name in chapters for block in markup_blocks(file, decoded(file, book.read(name)))
    )
