"""The formats, by name."""

import re
import tempfile
import unicodedata
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from skillqg.errors import SkillQGError
from skillqg.export import beir, huggingface, xlsx
from skillqg.export.anki import write_anki
from skillqg.export.archive import ZIP_SUFFIX, write_zipped
from skillqg.export.chat import write_chat
from skillqg.export.format import Format
from skillqg.export.gift import write_gift
from skillqg.export.jsonl import write_jsonl
from skillqg.export.parquet import write_parquet
from skillqg.export.qti import write_qti
from skillqg.export.ragas import write_ragas
from skillqg.export.selection import Selection, record_row
from skillqg.export.sheet import write_sheet_csv
from skillqg.export.squad import write_squad
from skillqg.export.worksheet import write_answer_key, write_worksheet
from skillqg.records import QUESTION_SCHEMA, Question
from skillqg.settings import one_of

DEFAULT_TITLE = "Questions"
_JSON_LINES = "application/x-ndjson"
_WORKBOOK = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


def _write_jsonl(path: Path, selection: Selection) -> None:
    write_jsonl(path, ([record_row(record)] for record in selection))


def _write_parquet(path: Path, selection: Selection) -> None:
    write_parquet(path, ([record_row(record)] for record in selection), QUESTION_SCHEMA)


FORMATS = {
    "squad": Format("SQuAD JSON", "ml", write_squad, ".json", "application/json"),
    "chat": Format("Chat JSON Lines", "ml", write_chat, ".jsonl", _JSON_LINES),
    "hf": Format(
        "Hugging Face dataset",
        "ml",
        _write_parquet,
        split_file=huggingface.data_file,
        shared_files={"README.md": huggingface.write_card},
    ),
    "beir": Format(
        "BEIR test set",
        "ml",
        beir.write_qrels,
        split_file=beir.qrels_file,
        shared_files={"queries.jsonl": beir.write_queries, "corpus.jsonl": beir.write_corpus},
    ),
    "ragas": Format("ragas test set", "ml", write_ragas, ".jsonl", _JSON_LINES),
    "jsonl": Format("JSON Lines", "ml", _write_jsonl, ".jsonl", _JSON_LINES),
    "parquet": Format(
        "Parquet", "ml", _write_parquet, ".parquet", "application/vnd.apache.parquet"
    ),
    "csv": Format("CSV", "teaching", write_sheet_csv, ".csv", "text/csv; charset=utf-8"),
    "xlsx": Format(
        "Excel workbook", "teaching", xlsx.write_xlsx, ".xlsx", _WORKBOOK, xlsx.MAX_ROWS
    ),
    "qti": Format("QTI 1.2 quiz", "teaching", write_qti, ZIP_SUFFIX, limit=20_000),
    "gift": Format(
        "Moodle GIFT", "teaching", write_gift, ".gift", "text/plain; charset=utf-8", 20_000
    ),
    "anki": Format(
        "Anki deck", "teaching", write_anki, ".apkg", "application/octet-stream", 100_000
    ),
    "worksheet": Format(
        "Worksheet and answer key",
        "teaching",
        write_worksheet,
        ".html",
        limit=5_000,
        companions={"key": write_answer_key},
    ),
}
# ".jsonl" means records, as it does for every other command. Any folder can be a ".zip".
FORMAT_OF_SUFFIX = {
    each.suffix: name
    for name, each in FORMATS.items()
    if name not in ("chat", "ragas") and each.suffix not in ("", ZIP_SUFFIX)
}


def choose_format(name: str | None, output_name: str) -> Format:
    """The one that is named, or else the one that the output's ending stands for."""
    if name := name or FORMAT_OF_SUFFIX.get(PurePosixPath(output_name).suffix.lower()):
        return FORMATS[one_of("format", name, FORMATS)]
    raise SkillQGError(
        f"{output_name}: the name does not tell the format; add --format with one of "
        + ", ".join(FORMATS)
    )


class Download(NamedTuple):
    # ASCII letters, digits and hyphens before the ending, so it is safe in a header.
    filename: str
    media_type: str
    content: bytes


def export_bytes(records: Sequence[Question], format: str, title: str) -> Download:
    """An export as one file. A format with several files comes as a zip."""
    name = one_of("format", format, FORMATS)
    chosen, title = FORMATS[name], title.strip() or DEFAULT_TITLE
    if not records:
        raise SkillQGError("there are no questions to export")
    unaccented = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode()
    stem = "-".join(re.findall(r"[a-z0-9]+", unaccented.lower()))[:60].rstrip("-") or "questions"
    parts = chosen.parts()
    suffix = chosen.suffix if len(parts) == 1 else ZIP_SUFFIX
    with chosen.gathered(records) as batches, tempfile.TemporaryDirectory() as scratch:
        path, selection = Path(scratch, "export"), Selection(batches, title)
        if len(parts) == 1:
            parts[0].write(path, selection)
        else:
            write_zipped(path, parts, selection)
        # Formats that share an ending would otherwise share a name.
        tail = "" if FORMAT_OF_SUFFIX.get(suffix) == name else f"-{name}"
        return Download(stem + tail + suffix, chosen.media_type, path.read_bytes())
