"""JSON Lines."""

import base64
import json
import math
from collections.abc import Iterable, Sequence
from datetime import date, time
from pathlib import Path

from skillqg.records import Row

# Valid inside JSON strings, but many readers end a line at them.
_LINE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


def _plain(value: object) -> object:
    """Parquet rows can hold values that JSON has no form for."""
    if isinstance(value, dict):
        return {str(key): _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    return value if value is None or isinstance(value, str | int | float) else str(value)


def to_json(value: object) -> str:
    return json.dumps(_plain(value), ensure_ascii=False).translate(_LINE_BREAKS)


def to_text(value: object) -> str | None:
    """A value for a column of text: text as it is, anything else as JSON."""
    plain = _plain(value)
    return plain if plain is None or isinstance(plain, str) else to_json(plain)


def write_jsonl(path: Path, batches: Iterable[Sequence[Row]]) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        for batch in batches:
            file.writelines(to_json(row) + "\n" for row in batch)
