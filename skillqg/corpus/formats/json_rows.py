"""JSON and JSON Lines."""

import json
from collections.abc import Iterator
from functools import partial
from typing import Any

from skillqg.corpus.contents import MAX_MARKUP_BYTES, Readable, opened, read_text
from skillqg.corpus.rows import Names, PlacedRows, find_column
from skillqg.errors import SkillQGError
from skillqg.records import Row

MAX_DEPTH = 64
_TOO_DEEP = f"nested more than {MAX_DEPTH} deep"


def json_lines_rows(file: Readable, key_column: Names) -> PlacedRows:
    with opened(file) as stream:
        at_start = True
        lines = iter(partial(stream.readline, MAX_MARKUP_BYTES), b"")
        for number, line in enumerate(lines, 1):
            if len(line) == MAX_MARKUP_BYTES:
                raise SkillQGError(f"{file}, line {number}: longer than {len(line) >> 20} MiB")
            if number == 1 and line.startswith((b"\xff\xfe", b"\xfe\xff")):
                raise SkillQGError(f"{file}: this is UTF-16; save the file as UTF-8")
            if not (content := line.removeprefix(b"\xef\xbb\xbf").strip()):
                continue
            if at_start and content.startswith(b"[") and _is_one_value(file):
                raise SkillQGError(
                    f"{file}: holds one JSON array, not an object on each line; "
                    "end its name in .json"
                )
            at_start = False
            yield f"line {number}", _parse_line(line)


def _is_one_value(file: Readable) -> bool:
    with opened(file) as stream:
        try:
            json.loads(stream.read(MAX_MARKUP_BYTES))
        except (ValueError, RecursionError):
            return False
    return True


def _parse_line(line: bytes) -> Row | str:
    try:
        row = json.loads(line.decode("utf-8-sig"))
    except UnicodeError:
        return "not valid UTF-8; save the file as UTF-8"
    except RecursionError:
        return _TOO_DEEP
    except ValueError as error:
        return f"not valid JSON ({getattr(error, 'msg', error)}); each line must hold one object"
    # Most lines cannot have either fault, and checking costs more than parsing.
    plain = line.count(b"{") + line.count(b"[") <= MAX_DEPTH and b"\\ud" not in line.lower()
    return row if plain and isinstance(row, dict) else _checked(row)


def _checked(row: Any) -> Row | str:
    if not isinstance(row, dict):
        return "not a JSON object; each row must be one"
    level: list[Any] = [row]
    for _ in range(MAX_DEPTH):
        inner = (each.values() if isinstance(each, dict) else each for each in level)
        level = [value for values in inner for value in values if isinstance(value, dict | list)]
    if level:
        return _TOO_DEEP
    try:
        # An escape can spell half a character, which no output could then hold.
        json.dumps(row, ensure_ascii=False).encode()
    except UnicodeError:
        return "not valid UTF-8; an escape spells half a character"
    return row


def json_rows(file: Readable, key_column: Names) -> PlacedRows:
    try:
        whole = json.loads(read_text(file, MAX_MARKUP_BYTES))
        rows = list(_rows_in(whole, key_column))
    except RecursionError:
        raise SkillQGError(f"{file}: {_TOO_DEEP}") from None
    except json.JSONDecodeError as error:
        if error.msg != "Extra data":
            raise SkillQGError(
                f"{file}, line {error.lineno}: not valid JSON ({error.msg})"
            ) from None
        # pandas and `datasets` write JSON Lines under this ending.
        yield from json_lines_rows(file, key_column)
        return
    for number, row in enumerate(rows, 1):
        yield f"row {number}", _checked(row)


def _rows_in(value: Any, key_column: Names) -> Iterator[Any]:
    """From a list of objects or texts, lists inside a wrapper, or an object of columns."""
    if isinstance(value, list):
        for each in value:
            yield from _rows_in(each, key_column)
    elif isinstance(value, str):
        yield {key_column[0]: value}
    elif not isinstance(value, dict):
        yield value
    elif (key := find_column(value, key_column)) is None:
        lists = (each for each in value.values() if isinstance(each, list))
        inner = [each for each in lists if each and isinstance(each[0], dict)]
        yield from _rows_in(inner, key_column) if inner else [value]
    elif isinstance(value[key], list | dict) and _are_columns(list(value.values())):
        columns = (each.values() if isinstance(each, dict) else each for each in value.values())
        yield from (dict(zip(value, cells, strict=True)) for cells in zip(*columns, strict=True))
    else:
        yield value


def _are_columns(values: list[Any]) -> bool:
    if all(isinstance(each, dict) for each in values):
        return all(list(each) == list(values[0]) for each in values)
    return all(isinstance(each, list) and len(each) == len(values[0]) for each in values)
