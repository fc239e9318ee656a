"""Counting keys in a temporary database, since a run has too many to hold in memory."""

import sqlite3


class Occurrences:
    def __init__(self) -> None:
        self._database = sqlite3.connect("")
        self._database.execute("CREATE TABLE seen (key TEXT PRIMARY KEY, count) WITHOUT ROWID")

    def add(self, key: str) -> int:
        """How often `key` has now been added."""
        if self._database.execute("INSERT OR IGNORE INTO seen VALUES (?, 1)", [key]).rowcount:
            return 1
        self._database.execute("UPDATE seen SET count = count + 1 WHERE key = ?", [key])
        return self._database.execute("SELECT count FROM seen WHERE key = ?", [key]).fetchone()[0]

    def close(self) -> None:
        self._database.close()
