"""The public data sets that the recipes read, from GitHub at pinned commits."""

import csv
import hashlib
import io
import os
import tarfile
import urllib.request
import zlib
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from http.client import HTTPException
from pathlib import Path
from typing import IO

from skillqg.errors import SkillQGError
from skillqg.storage.locations import draft_for, publish

HOST_VARIABLE = "SKILLQG_GITHUB_URL"
PINS = Path(__file__).parent / "pins"
_SILENT_SECONDS = 60
# The largest that we want is a novel of about 1 MB.
_LARGEST_MEMBER_BYTES = 16 << 20


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def paragraph_digests(ratings: bytes) -> set[str]:
    rows = csv.DictReader(io.StringIO(ratings.decode(errors="replace"), newline=""))
    paragraphs = {" ".join((row.get("paragraph_raw") or "").split()) for row in rows}
    return {_digest(paragraph.encode())[:16] for paragraph in paragraphs}


@dataclass(frozen=True)
class DataSet:
    # A file or a folder, from the data folder.
    path: str
    repository: str
    commit: str
    # The file's path in the repository. Without one, files are picked from the commit's archive.
    file: str
    licence: str
    # Of each file, by its path from the data folder.
    checksums: Mapping[str, str]
    # For a table of ratings without a checksum: paragraphs that it must hold.
    paragraphs: frozenset[str] = frozenset()

    @property
    def url(self) -> str:
        host = (os.environ.get(HOST_VARIABLE) or "https://github.com").rstrip("/")
        route = f"raw/{self.commit}/{self.file}" if self.file else f"archive/{self.commit}.tar.gz"
        return f"{host}/{self.repository}/{route}"

    @property
    def files(self) -> list[str]:
        return list(self.checksums) or [self.path]

    def accepts(self, path: str, content: bytes) -> bool:
        if not self.paragraphs:
            return _digest(content) == self.checksums[path]
        try:
            return self.paragraphs <= paragraph_digests(content)
        except csv.Error:
            return False


def pinned_sets() -> list[DataSet]:
    def lines(name: str) -> list[str]:
        return (PINS / name).read_text(encoding="utf-8").splitlines()

    checksums = [line.split("  ", 1) for line in lines("SHA256SUMS")]
    sets = []
    for row in csv.DictReader(lines("sources.tsv"), delimiter="\t"):
        own = {path: each for each, path in checksums if f"{path}/".startswith(f"{row['path']}/")}
        paragraphs = frozenset(() if own else lines("rated-paragraphs.txt"))
        sets.append(DataSet(**row, checksums=own, paragraphs=paragraphs))
    return sets


def fetch_set(data: DataSet, folder: Path) -> None:
    """Add the set's missing files to `folder`, all or none."""
    missing = {path for path in data.files if not (folder / path).exists()}
    for path in sorted(set(data.files) - missing):
        if not data.accepts(path, (folder / path).read_bytes()):
            raise SkillQGError(f"{folder / path}: not the pinned file; move it away to fetch that")
    if not missing:
        return
    with draft_for(folder / data.path) as drafts:
        for path, content in _received(data, missing):
            (drafts / path).parent.mkdir(parents=True, exist_ok=True)
            (drafts / path).write_bytes(content)
        if absent := sorted(path for path in missing if not (drafts / path).exists()):
            raise SkillQGError(
                f"{absent[0]}: {data.repository} did not deliver the pinned file; "
                "a proxy may have changed it, or the repository's history was rewritten"
            )
        if data.path in missing or (folder / data.path).exists():
            for path in missing:
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                publish(drafts / path, folder / path)
        else:
            # A recipe would train on part of a folder without noticing.
            (drafts / data.path).rename(folder / data.path)


def _received(data: DataSet, wanted: set[str]) -> Iterator[tuple[str, bytes]]:
    """Those of the wanted files that arrive sound."""
    try:
        with urllib.request.urlopen(data.url, timeout=_SILENT_SECONDS) as response:
            if not data.file:
                yield from _members(response, {path: data.checksums[path] for path in wanted})
            elif data.accepts(data.path, content := response.read()):
                yield data.path, content
    except (OSError, EOFError, ValueError, HTTPException, tarfile.TarError, zlib.error) as error:
        raise SkillQGError(f"{data.path}: cannot download {data.repository} ({error})") from None


def _members(archive: IO[bytes], checksums: Mapping[str, str]) -> Iterator[tuple[str, bytes]]:
    """Members are known by checksum: GitHub's archives vary, and their paths are never used."""
    paths = defaultdict(list)
    for path, checksum in checksums.items():
        paths[checksum].append(path)
    with tarfile.open(fileobj=archive, mode="r|gz") as members:
        for member in members:
            small = member.isfile() and member.size <= _LARGEST_MEMBER_BYTES
            if small and (file := members.extractfile(member)):
                content = file.read()
                yield from ((path, content) for path in paths.pop(_digest(content), ()))
            if not paths:
                return
