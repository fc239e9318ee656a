"""Finding input files: named, in folders or S3 prefixes, by pattern, or on standard input."""

import hashlib
import os
import re
import sys
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from skillqg.corpus.contents import MAX_DECODED_BYTES, Readable, Upload, require_suffix, suffix_of
from skillqg.corpus.huggingface import DataSet, data_set_at
from skillqg.errors import SkillQGError
from skillqg.storage.locations import Entry, Location, file_at, file_digest, files_under, locate
from skillqg.tally import Tally

Input = str | Location
STANDARD_INPUT = "-"
# Names in a run's folder that hold no records.
MANIFEST_FILE, REJECTS_FOLDER = "_manifest.json", "_rejects"
_WILDCARD = re.compile(r"[*?[]")
_JSON_START = re.compile(
    rb'(?:\xef\xbb\xbf)?\s*(?:(?P<array>\[\s*\{\s*"|\[\s*".*"\s*\]\s*\Z)|\{\s*")', re.DOTALL
)


class InputFile(NamedTuple):
    source: Readable | DataSet
    # The path from the input that the user named, which does not depend on the current folder.
    name: str
    size: int
    etag: str | None = None

    def digest(self) -> str:
        """Changes when the content does."""
        if isinstance(self.source, Upload):
            return hashlib.sha256(self.source.content).hexdigest()
        if isinstance(self.source, DataSet):
            return self.source.fingerprint()
        try:
            return file_digest(self.source) if isinstance(self.source, Path) else str(self.etag)
        except PermissionError:
            return "unreadable"


def find_files(
    inputs: Sequence[Input], tally: Tally, suffixes: Sequence[str], output: Location | None = None
) -> list[InputFile]:
    """The files that `inputs` name or hold, each once. `output` is not found by a search."""
    files: dict[object, InputFile] = {}
    names: set[str] = set()
    for given in inputs:
        for file in _files_of(given, tally, suffixes, output and output.resolve()):
            key = file.source.resolve() if isinstance(file.source, Path) else file.source
            if key not in files:
                files[key] = file._replace(name=str(file.source)) if file.name in names else file
                names.add(files[key].name)
    return list(files.values())


def _files_of(
    given: Input, tally: Tally, suffixes: Sequence[str], output: Location | None
) -> Iterator[InputFile]:
    if given == STANDARD_INPUT:
        yield _piped(suffixes)
        return
    if data_set := data_set_at(str(given)):
        yield InputFile(data_set, data_set.name, 0)
        return
    location = locate(given)
    if entry := file_at(location):
        require_suffix(location, suffixes)
        yield InputFile(location, _as_text(location.name), entry.size, entry.etag)
        return
    folder, prefix, entries = location, f"{location.resolve().name}/", files_under(location)
    if not entries and _WILDCARD.search(str(given)):
        (folder, entries), prefix = _matches(str(given)), ""
    elif not entries and not (isinstance(location, Path) and location.exists()):
        raise SkillQGError(f"{given}: no such file or folder")
    root = folder.resolve()
    visible = [each for each in _visible(entries) if root / each.relative != output]
    if not any(suffix_of(each.relative) in suffixes for each in visible):
        raise SkillQGError(f"{given}: holds no {', '.join(suffixes)} file")
    for entry in visible:
        name = _as_text(prefix + entry.relative)
        if suffix_of(name) in suffixes:
            yield InputFile(folder / entry.relative, name, entry.size, entry.etag)
        else:
            tally.skip("file of another type", doc_id=name)


def _as_text(name: str) -> str:
    """A file's name can hold bytes that are not text, which no output could."""
    return os.fsencode(name).decode(errors="backslashreplace")


def _piped(suffixes: Sequence[str]) -> InputFile:
    content = sys.stdin.buffer.read(MAX_DECODED_BYTES + 1)
    if len(content) > MAX_DECODED_BYTES:
        raise SkillQGError("standard input: larger than 1 GiB; save it as a file")
    if start := _JSON_START.match(content):
        suffix = ".json" if start["array"] else ".jsonl"
    else:
        suffix = ".txt" if ".txt" in suffixes else ".csv"
    return InputFile(Upload("standard input", f"stdin{suffix}", content), "stdin", len(content))


def _visible(entries: Sequence[Entry]) -> Iterator[Entry]:
    """Without hidden files, Office's lock files, a run's bookkeeping, and runs further down."""
    manifests = (each.relative for each in entries if each.relative.endswith(f"/{MANIFEST_FILE}"))
    runs = tuple(each.removesuffix(MANIFEST_FILE) for each in manifests)
    for entry in entries:
        hidden = any(part.startswith((".", "~$")) for part in entry.relative.split("/"))
        if not (hidden or entry.relative.startswith((*runs, MANIFEST_FILE, f"{REJECTS_FOLDER}/"))):
            yield entry


def _matches(pattern: str) -> tuple[Location, list[Entry]]:
    """The folder that the pattern starts from, and the files under it that match."""
    start = _WILDCARD.split(pattern)[0].rfind("/") + 1
    folder, parts = locate(pattern[:start] or "."), pattern[start:].split("/")
    listed = files_under(folder, re.sub(r"\*+", "*", parts[0]))
    entries = [each for each in listed if _fits(each.relative.split("/"), parts)]
    if not entries:
        raise SkillQGError(f"{pattern}: no such file or folder, and none matches it as a pattern")
    return folder, entries


def _fits(names: Sequence[str], parts: Sequence[str]) -> bool:
    """`**` stands for any number of folders. A folder that matches brings its files."""
    if not (names and parts):
        return not parts
    if parts[0] == "**":
        return _fits(names, parts[1:]) or _fits(names[1:], parts)
    return fnmatchcase(names[0], parts[0]) and _fits(names[1:], parts[1:])
