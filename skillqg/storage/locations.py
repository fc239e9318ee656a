"""Listing, writing and copying, wherever a file is."""

import hashlib
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from skillqg.ahead import map_on_threads
from skillqg.errors import SkillQGError
from skillqg.storage.s3 import SCHEME, S3Path

Location = Path | S3Path
DRAFT_PREFIX = ".skillqg-"
_URL = re.compile(r"([a-zA-Z][\w+.-]+)://")


class Entry(NamedTuple):
    # With slashes, from the folder that was listed.
    relative: str
    size: int
    etag: str | None = None


def locate(given: str | Location) -> Location:
    if not isinstance(given, str):
        return given
    if given.startswith(SCHEME):
        return S3Path.parse(given)
    if url := _URL.match(given):
        raise SkillQGError(f"{url[0]} is not supported; give a local path or {SCHEME}BUCKET/KEY")
    return Path(given).expanduser()


def file_at(location: Location) -> Entry | None:
    if isinstance(location, S3Path):
        return Entry(location.name, *found) if (found := location.stat()) else None
    is_file = location.exists() and not location.is_dir()
    return Entry(location.name, location.stat().st_size) if is_file else None


def files_under(folder: Location, top: str = "*") -> list[Entry]:
    """In name order, at any depth. A folder that does not exist has none.

    On a disk, it looks only inside what matches the pattern `top`.
    """
    if isinstance(folder, S3Path):
        found = [Entry(*each) for each in folder.objects()]
    else:
        inside = (path for each in folder.glob(top) for path in (each, *each.rglob("*")))
        paths = filter(Path.is_file, inside)
        found = [Entry(path.relative_to(folder).as_posix(), path.stat().st_size) for path in paths]
    return sorted(found, key=lambda entry: entry.relative.split("/"))


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def draft_for(location: Location) -> Iterator[Path]:
    """A scratch file from which `publish` can make `location` in one step."""
    folder = location.parent if isinstance(location, Path) else None
    if folder:
        folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix=DRAFT_PREFIX) as scratch:
        yield Path(scratch, "draft")


def publish(draft: Path, location: Location) -> None:
    if isinstance(location, S3Path):
        location.upload(draft)
        return
    with draft.open("rb+") as file:
        os.fsync(file.fileno())
    draft.replace(location)


def write_whole(location: Location, content: bytes) -> None:
    """Readers see the earlier file or this one, never a part."""
    if isinstance(location, S3Path):
        location.write_bytes(content)
        return
    with draft_for(location) as draft:
        draft.write_bytes(content)
        publish(draft, location)


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "skillqg")


def local_folder(folder: Location, deep: bool = True) -> Path:
    """The folder itself, or a cached copy of this version of an S3 prefix."""
    if isinstance(folder, Path):
        return folder
    # A key may spell "..", which must not lead out of the copy.
    entries = [
        entry
        for entry in files_under(folder)
        if (deep or "/" not in entry.relative) and not {"", ".."} & set(entry.relative.split("/"))
    ]
    if not entries:
        raise SkillQGError(f"{folder}: holds no files")
    version = hashlib.sha256(repr((folder, entries)).encode()).hexdigest()[:24]
    copy = cache_folder() / "s3" / version
    if not copy.exists():
        with draft_for(copy) as draft:

            def fetch(entry: Entry) -> None:
                (target := draft / entry.relative).parent.mkdir(parents=True, exist_ok=True)
                with (folder / entry.relative).open("rb") as source, target.open("wb") as file:
                    shutil.copyfileobj(source, file)

            list(map_on_threads(fetch, entries))
            # Another worker may have finished the same copy first.
            with suppress(OSError):
                draft.rename(copy)
    return copy
