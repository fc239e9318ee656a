"""A study's SQLite file. It holds the items too, so it opens without the inputs."""

import json
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from pydantic import BaseModel

from skillqg.errors import SkillQGError, StorageError
from skillqg.review.items import Item
from skillqg.review.tasks import Answer, Task

# A new format must still open every older one: tests/review/version-1.sql holds it to that.
FORMAT_VERSION = 1

_NOW = "TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP"
_TABLES = (
    "study (format_version INTEGER NOT NULL, plan TEXT NOT NULL)",
    """items (
  id INTEGER PRIMARY KEY, task TEXT NOT NULL, shown TEXT NOT NULL, origins TEXT NOT NULL)""",
    f"""judgements (
  item INTEGER NOT NULL REFERENCES items, rater TEXT NOT NULL, aspect TEXT NOT NULL,
  answer TEXT NOT NULL, locked INTEGER NOT NULL DEFAULT 0, at {_NOW},
  PRIMARY KEY (item, rater, aspect))""",
    f"""settlements (
  item INTEGER NOT NULL REFERENCES items, rater TEXT NOT NULL, aspect TEXT NOT NULL,
  answer TEXT NOT NULL, at {_NOW},
  PRIMARY KEY (item, aspect))""",
)
_LOCKED = "SELECT 1 FROM judgements WHERE item = :item AND rater = :rater AND locked"

# By item, rater and aspect.
Judgements = dict[int, dict[str, dict[str, Answer]]]


class PlannedSystem(BaseModel):
    name: str
    digest: str
    rows: int
    # Its pairs with the baseline: those that differ, and those that leave nothing to choose.
    different_pairs: int
    identical_pairs: int


class Plan(BaseModel):
    """What a study was made from. The first system is the baseline."""

    systems: list[PlannedSystem]
    tasks: list[Task]
    sample: int
    seed: int


@contextmanager
def _transaction(path: Path, create: bool = False) -> Iterator[sqlite3.Connection]:
    """On disk when the block ends. A connection for each lets threads and processes share."""
    address = f"{path.resolve().as_uri()}?mode={'rwc' if create else 'rw'}"
    try:
        with closing(sqlite3.connect(address, uri=True, timeout=10)) as database, database:
            yield database
    except sqlite3.Error as error:
        raise StorageError(f"{path}: cannot be used as a study's database: {error}") from None


def _table_names(database: sqlite3.Connection) -> set[str]:
    return {name for (name,) in database.execute("SELECT name FROM sqlite_master")}


def create_study(path: Path, plan: Plan, items: Sequence[Item]) -> None:
    """Whole or not at all. If another process got there first, its study stays."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with _transaction(path, create=True) as database:
        database.execute("BEGIN IMMEDIATE")
        if _table_names(database):
            return
        for table in _TABLES:
            database.execute(f"CREATE TABLE {table}")
        database.execute(
            "INSERT INTO study VALUES (?, ?)", (FORMAT_VERSION, plan.model_dump_json())
        )
        database.executemany(
            "INSERT INTO items (task, shown, origins) VALUES (?, ?, ?)",
            (
                (each.task, each.shown.model_dump_json(), json.dumps(each.model_dump()["origins"]))
                for each in items
            ),
        )


def holds_data(path: Path) -> bool:
    if not path.exists():
        return False
    with _transaction(path) as database:
        return bool(_table_names(database))


class Store:
    def __init__(self, path: Path) -> None:
        self.path = path
        with _transaction(path) as database:
            if not {"study", "judgements"} <= _table_names(database):
                raise SkillQGError(f"{path}: is another program's database; name a new file")
            version, plan = database.execute("SELECT format_version, plan FROM study").fetchone()
            if version > FORMAT_VERSION:
                raise SkillQGError(f"{path}: has the newer format {version}; upgrade skillqg")
            self.plan = Plan.model_validate_json(plan)
            rows = database.execute("SELECT id, task, shown, origins FROM items ORDER BY id")
            self.items = {
                number: Item(task=task, shown=json.loads(shown), origins=json.loads(origins))
                for number, task, shown, origins in rows
            }

    def item_counts(self) -> Counter[Task]:
        return Counter(item.task for item in self.items.values())

    def judgements(self, item: int | None = None) -> Judgements:
        """Of one item, or of all."""
        query = "SELECT item, rater, aspect, answer FROM judgements"
        found: Judgements = defaultdict(dict)
        with _transaction(self.path) as database:
            rows = (
                database.execute(query)
                if item is None
                else database.execute(f"{query} WHERE item = ?", (item,))
            )
            for number, rater, aspect, answer in rows:
                found[number].setdefault(rater, {})[aspect] = json.loads(answer)
        return found

    def settlements(self) -> Mapping[tuple[int, str], str]:
        """By item and aspect."""
        with _transaction(self.path) as database:
            rows = database.execute("SELECT item, aspect, answer FROM settlements")
            return {(item, aspect): json.loads(answer) for item, aspect, answer in rows}

    def judge(self, item: int, rater: str, aspect: str, answer: Answer) -> bool:
        """False if the rater's answers to the item are locked."""
        with _transaction(self.path) as database:
            written = database.execute(
                "REPLACE INTO judgements (item, rater, aspect, answer)"
                f" SELECT :item, :rater, :aspect, :answer WHERE NOT EXISTS ({_LOCKED})",
                {"item": item, "rater": rater, "aspect": aspect, "answer": json.dumps(answer)},
            )
            return written.rowcount > 0

    def is_locked(self, item: int, rater: str) -> bool:
        with _transaction(self.path) as database:
            return bool(database.execute(_LOCKED, {"item": item, "rater": rater}).fetchone())

    def lock(self, items_and_raters: Iterable[tuple[int, str]]) -> None:
        with _transaction(self.path) as database:
            statement = "UPDATE judgements SET locked = 1 WHERE item = ? AND rater = ?"
            database.executemany(statement, items_and_raters)

    def settle(self, item: int, rater: str, aspect: str, answer: str) -> None:
        with _transaction(self.path) as database:
            database.execute(
                "REPLACE INTO settlements (item, rater, aspect, answer) VALUES (?, ?, ?, ?)",
                (item, rater, aspect, json.dumps(answer)),
            )
