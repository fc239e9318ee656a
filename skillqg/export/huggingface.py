"""A Hugging Face dataset's card. Its data files are Parquet records."""

import re
from collections import Counter, defaultdict
from importlib.metadata import version
from pathlib import Path

import yaml

from skillqg.export.quiz import one_line
from skillqg.export.selection import Selection
from skillqg.export.splits import SPLITS
from skillqg.skills import Skill

_SIZES = ("1K", "10K", "100K", "1M", "10M", "100M", "1B", "10B")
_CARD = """\
---
{header}---

# {title}

{total:,} English question-answer pairs, each with its passage and a comprehension skill, exported
by skillqg {version}.

{table}

## Fields

| Field | Holds |
| --- | --- |
| `id`, `doc_id`, `passage_id` | Identifiers. A document lies in one split only |
| `passage`, `question`, `answer` | The answer need not be a span of the passage |
| `skill` | {skills} |
| `evidence_start`, `evidence_end` | The supporting text, as character offsets in `passage` |
| `score` | The estimated chance that the pair is good. Null for a pair that was not verified |
| `choices` | For multiple choice, all the options in order; otherwise null |
| `location` | The page or heading, or null |
| `metadata` | The source's other columns as JSON text, or null |
| `knowledge` | What the generator read beside the passage, or null |

## Limits

A program wrote the questions, so some are wrong or unclear. The answers to `create` and `evaluate`
questions are samples: others may be as good. The passages quote the source documents, whose
licence applies to them, and nothing has been removed for privacy.
"""


def data_file(split: str | None) -> str:
    return f"data/{split or 'train'}.parquet"


def _size_category(total: int) -> str:
    step = len(str(total)) - 4
    return "n<1K" if step < 0 else f"{_SIZES[step]}<n<{_SIZES[step + 1]}"


def _table(counts: dict[str, Counter[Skill]]) -> str:
    rows = [["Split", "Questions", *Skill], ["---", *["---:"] * (1 + len(Skill))]]
    for split, skills in counts.items():
        rows.append([split, *(f"{n:,}" for n in (skills.total(), *(skills[s] for s in Skill)))])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def write_card(path: Path, selection: Selection) -> None:
    found: dict[str, Counter[Skill]] = defaultdict(Counter)
    for split, records in selection.by_document():
        found[split or "train"].update(record.skill for record in records)
    counts = {split: found[split] for split in SPLITS if split in found}
    title, total = one_line(selection.title), sum(each.total() for each in counts.values())
    files = [{"split": split, "path": data_file(split)} for split in counts]
    header = {
        "pretty_name": title,
        "language": ["en"],
        "annotations_creators": ["machine-generated"],
        "task_categories": ["question-answering"],
        "tags": ["synthetic", "question-generation", "skillqg"],
        "size_categories": [_size_category(total)],
        "configs": [{"config_name": "default", "data_files": files}],
    }
    card = _CARD.format(
        header=yaml.safe_dump(header, sort_keys=False),
        title=re.sub(r"[\\`*_\[\]<>&#~$]", r"\\\g<0>", title),
        total=total,
        version=version("skillqg"),
        table=_table(counts),
        skills=", ".join(Skill),
    )
    path.write_text(card, encoding="utf-8", newline="\n")
