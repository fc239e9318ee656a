"""Finding a treebank's files, and reading their causal relations."""

import re
from collections.abc import Callable, Iterator
from functools import cache, lru_cache, partial
from pathlib import Path

from skillqg.corpus.contents import read_text
from skillqg.discourse import formats
from skillqg.discourse.relations import AnnotatedText, Relation
from skillqg.errors import SkillQGError
from skillqg.tally import Tally

_PIPE_LINE = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*(?:Explicit|Implicit|AltLexC?|Hypophora|EntRel|NoRel)\|"
)
_RAW = "raw"
# From gold/00/NAME up to the folder that holds both gold and raw.
_LEVELS_TO_RAW = 3


def _is_pipe_file(path: Path) -> bool:
    with path.open("rb") as file:
        return _PIPE_LINE.match(file.read(64)) is not None


def _is_conll_file(path: Path) -> bool:
    return path.suffix.lower() == ".json" and "relations" in path.name.lower()


class Treebank:
    """The annotation files at or under a path. It is false if there are none."""

    def __init__(self, path: Path) -> None:
        files = sorted(each for each in (path, *path.rglob("*")) if each.is_file())
        self._pipes = [file for file in files if _is_pipe_file(file)]
        self._rels = [file for file in files if file.suffix.lower() == ".rels"]
        conll = [file for file in files if _is_conll_file(file)]
        # The shared task's folders also have a copy without senses.
        self._conll = [file for file in conll if "no-senses" not in file.name] or conll
        self.files = self._pipes + self._conll + self._rels
        self._raw_files = cache(_raw_files)

    def __bool__(self) -> bool:
        return bool(self.files)

    def relations(self, tally: Tally) -> Iterator[Relation]:
        """A line or file that cannot be read is named in `tally`, and the rest are still read."""
        for file in self._pipes:
            yield from _read(file, tally, partial(_pipe_relation, cache(partial(self._text, file))))
        for file in self._conll:
            text_of = lru_cache(maxsize=4)(partial(self._find_text, file))
            yield from _read(file, tally, partial(formats.conll_relation, text_of=text_of))
        # A release may have both formats, and only the pipe files say which side is the cause.
        # TED-MDB divides one talk's relations between two files.
        covered = {re.sub(r"_int(er|ra)\Z", "", file.stem) for file in self._pipes}
        for file in self._rels:
            yield from _read(file, tally, _RelsReader(covered))

    def _find_text(self, annotation: Path, name: str) -> AnnotatedText | None:
        for folder in annotation.resolve().parents[:_LEVELS_TO_RAW]:
            if raw := self._raw_files(folder / _RAW).get(name):
                # Offsets count a byte-order mark and carriage returns, so both stay.
                return AnnotatedText(name, raw.read_bytes().decode("utf-8", errors="replace"))
        return None

    def _text(self, annotation: Path) -> AnnotatedText:
        if (text := self._find_text(annotation, annotation.stem)) is None:
            raise _UnusableFileError(f"its text is missing; it belongs in a folder named {_RAW}")
        return text


class _UnusableFileError(Exception):
    pass


def _raw_files(folder: Path) -> dict[str, Path]:
    return {file.stem: file for file in folder.rglob("*") if file.is_file()}


def _pipe_relation(text: Callable[[], AnnotatedText], line: str) -> Relation | None:
    fields = line.split("|")
    if len(fields) == formats.PDTB2_FIELDS:
        return formats.pdtb2_relation(fields)
    if len(fields) != formats.PDTB3_FIELDS:
        expected = f"PDTB 3 has {formats.PDTB3_FIELDS} and PDTB 2 has {formats.PDTB2_FIELDS}"
        raise SkillQGError(f"it has {len(fields)} fields; {expected}")
    return formats.pdtb3_relation(fields, text)


class _RelsReader:
    def __init__(self, covered: set[str]) -> None:
        self._covered, self._header = covered, list[str]()

    def __call__(self, line: str) -> Relation | None:
        cells = line.split("\t")
        if not self._header:
            self._header = [cell.strip().lower() for cell in cells]
            if "orig_label" not in self._header:
                raise _UnusableFileError("its first line is not a DISRPT header")
            return None
        row = dict(zip(self._header, cells, strict=True))
        if row["doc"] in self._covered:
            return None
        if set(row["unit1_txt"]) <= set("_ "):
            raise _UnusableFileError("its words are blanked out; restore them with DISRPT's script")
        return formats.disrpt_relation(row)


def _read(file: Path, tally: Tally, parse: Callable[[str], Relation | None]) -> Iterator[Relation]:
    try:
        for number, line in enumerate(read_text(file).split("\n"), 1):
            try:
                if line.strip() and (relation := parse(line)):
                    yield relation
            except SkillQGError as error:
                tally.reject(f"{file}, line {number}: {error}")
            except (ValueError, KeyError, TypeError) as error:
                tally.reject(f"{file}, line {number}: malformed ({type(error).__name__}: {error})")
    except _UnusableFileError as error:
        tally.reject(f"{file}: {error}")
    except SkillQGError as error:
        tally.reject(str(error))
