"""Finding input files, and reading one as text."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import charset_normalizer

from skillqg.errors import SkillQGError
from skillqg.tally import Tally

TEXT_SUFFIX = ".txt"
TABLE_SUFFIXES = (".jsonl", ".csv", ".parquet")
_SUFFIXES = (TEXT_SUFFIX, *TABLE_SUFFIXES)

# Text and CSV files are decoded whole. JSON Lines and Parquet stream, and have no limit.
MAX_DECODED_BYTES = 1 << 30
# What English text is saved in. Given every encoding, the detector misreads a lone accent.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]


class InputFile(NamedTuple):
    path: Path
    # The path from the input that the user named, which does not depend on the current folder.
    name: str


def find_files(inputs: Sequence[Path], tally: Tally) -> list[InputFile]:
    """The files that `inputs` name or hold, each once. Hidden files in folders are passed over."""
    files: dict[Path, InputFile] = {}
    names: set[str] = set()
    for given in inputs:
        for path, name in _files_of(given, tally):
            if path.resolve() not in files:
                unique = path.as_posix() if name in names else name
                files[path.resolve()] = InputFile(path, unique)
                names.add(unique)
    return list(files.values())


def _files_of(given: Path, tally: Tally) -> Iterator[InputFile]:
    if not given.exists():
        raise SkillQGError(f"{given}: no such file or folder")
    if not given.is_dir():
        require_suffix(given, _SUFFIXES)
        yield InputFile(given, given.name)
        return
    inside = sorted(path.relative_to(given) for path in given.rglob("*") if path.is_file())
    visible = [path for path in inside if not any(part.startswith(".") for part in path.parts)]
    readable = [path for path in visible if path.suffix.lower() in _SUFFIXES]
    if not readable:
        raise SkillQGError(f"{given}: holds no {', '.join(_SUFFIXES)} file")
    tally.skipped["file of another type"] += len(visible) - len(readable)
    for path in readable:
        yield InputFile(given / path, (given.resolve().name / path).as_posix())


def require_suffix(path: Path, suffixes: Sequence[str]) -> str:
    if path.suffix.lower() not in suffixes:
        raise SkillQGError(f"{path}: the file's name must end in one of {', '.join(suffixes)}")
    return path.suffix.lower()


def read_text(path: Path) -> str:
    if path.stat().st_size > MAX_DECODED_BYTES:
        raise SkillQGError(f"{path}: larger than 1 GiB; split it, or use .jsonl or .parquet")
    match = charset_normalizer.from_path(path, cp_isolation=_ENCODINGS, threshold=0.5).best()
    if match is None:
        raise SkillQGError(f"{path}: not a text file; save it as UTF-8")
    return str(match).replace("\r\n", "\n").replace("\r", "\n").replace("\ufeff", "")
