"""A file's bytes or text, within our limits."""

import errno
import gzip
import io
import tempfile
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import IO, Literal

import charset_normalizer

from skillqg.errors import SkillQGError, StorageError
from skillqg.storage.locations import Location

GZIP_SUFFIX = ".gz"
# For files that are read whole. JSON Lines and Parquet stream, and have no limit.
MAX_DECODED_BYTES = 1 << 30
# Markup and JSON become trees, which take many times their size.
MAX_MARKUP_BYTES = 128 << 20
# Text shrinks about fourfold. An archive may always grow to the second figure.
MAX_EXPANSION, _HARMLESS_BYTES = 200, 64 << 20
# What English text is saved in. Given every encoding, the detector misreads a lone accent.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
# These say nothing about the file, so it must not be rejected for them.
_MACHINE_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EIO, errno.EMFILE, errno.ENOMEM, errno.ESTALE)


@dataclass(frozen=True)
class Upload:
    """A file that came by way of the network or a pipe."""

    # What messages call it.
    shown: str
    name: str
    content: bytes

    def __str__(self) -> str:
        return self.shown

    def open(self, mode: Literal["rb"]) -> IO[bytes]:
        return io.BytesIO(self.content)


Readable = Location | Upload


def suffix_of(name: str) -> str:
    """The ending that tells the format, under any `.gz`."""
    return PurePosixPath(name.lower().removesuffix(GZIP_SUFFIX)).suffix


def require_suffix(file: Readable, suffixes: Sequence[str]) -> str:
    if (suffix := suffix_of(file.name)) not in suffixes:
        raise SkillQGError(f"{file}: the file's name must end in one of {', '.join(suffixes)}")
    return suffix


@contextmanager
def reading(file: object) -> Iterator[None]:
    """Parsers raise all manner of errors on a damaged file. Each becomes one that names it."""
    try:
        yield
    except SkillQGError:
        raise
    except Exception as error:
        cause = getattr(error, "strerror", None) or str(error).partition("\n")[0]
        kind = StorageError if getattr(error, "errno", None) in _MACHINE_FAULTS else SkillQGError
        raise kind(f"{file}: cannot be read: {cause or type(error).__name__:.200}") from None


def _size(stream: IO[bytes]) -> int:
    size = stream.seek(0, io.SEEK_END)
    stream.seek(0)
    return size


def _require_size(file: Readable, size: int, limit: int | None, packed: int | None = None) -> None:
    if limit and size > limit:
        raise SkillQGError(f"{file}: larger than {limit >> 20:,} MiB; split it")
    if packed is not None and size > max(_HARMLESS_BYTES, MAX_EXPANSION * packed):
        raise SkillQGError(f"{file}: unpacks to over {MAX_EXPANSION} times its size")


@contextmanager
def opened(file: Readable, limit: int | None = None) -> Iterator[IO[bytes]]:
    """A seekable stream of the file, unpacked if it is gzipped."""
    with ExitStack() as stack:
        stream: IO[bytes] = stack.enter_context(file.open("rb"))
        size = _size(stream) if stream.seekable() else 0
        _require_size(file, size, limit)
        if file.name.lower().endswith(GZIP_SUFFIX):
            packed = stack.enter_context(gzip.GzipFile(fileobj=stream))
            stream = stack.enter_context(tempfile.TemporaryFile())
            while stream.write(packed.read(1 << 20)):
                _require_size(file, stream.tell(), limit, size)
            stream.seek(0)
        yield stream


def read_bytes(file: Readable, limit: int) -> bytes:
    with opened(file, limit) as stream:
        return stream.read()


def read_archive(file: Readable) -> io.BytesIO:
    """A zip archive whose markup is within the limits. `zipfile` holds it to its stated sizes."""
    content = io.BytesIO(read_bytes(file, MAX_DECODED_BYTES))
    if content.read(4) == b"\xd0\xcf\x11\xe0":
        raise SkillQGError(f"{file}: has a password, or is in an old Office format; save it anew")
    members, packed = zipfile.ZipFile(content).infolist(), len(content.getbuffer())
    markup = (each for each in members if each.filename.lower().endswith(("ml", "htm")))
    _require_size(file, sum(each.file_size for each in members), MAX_DECODED_BYTES, packed)
    _require_size(file, sum(each.file_size for each in markup), MAX_MARKUP_BYTES)
    return content


def decoded(file: object, content: bytes) -> str:
    match = charset_normalizer.from_bytes(content, cp_isolation=_ENCODINGS, threshold=0.5).best()
    if match is None:
        raise SkillQGError(f"{file}: not a text file; save it as UTF-8")
    return str(match).replace("\r\n", "\n").replace("\r", "\n").replace("\ufeff", "")


def read_text(file: Readable, limit: int | None = None) -> str:
    return decoded(file, read_bytes(file, limit or MAX_DECODED_BYTES))
