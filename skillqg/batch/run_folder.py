"""A run's folder or S3 prefix: shards, rejects and the manifest.

A shard's file is the only record that it is done, and carries its own counts. So no moment exists
at which a shard is written but not recorded.
"""

import json
import re
from collections.abc import Iterable, Sequence
from contextlib import ExitStack

import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import ValidationError

from skillqg.ahead import map_on_threads
from skillqg.batch.manifest import Manifest
from skillqg.corpus.contents import reading
from skillqg.corpus.files import MANIFEST_FILE, REJECTS_FOLDER
from skillqg.errors import SkillQGError
from skillqg.export.jsonl import to_json, write_jsonl
from skillqg.export.parquet import as_table
from skillqg.records import Row
from skillqg.storage.claims import claimed
from skillqg.storage.locations import Location, draft_for, files_under, publish, write_whole
from skillqg.tally import Tally

_SHARD_FILE = re.compile(r"shard-(\d+)\.parquet")
_COUNTS_KEY = b"skillqg.counts"


class RunFolder(ExitStack):
    """Holds the folder for this writer alone, until it is closed."""

    def __init__(self, location: Location) -> None:
        super().__init__()
        self.location = location
        self._names()
        self._check_claim = self.enter_context(claimed(location))
        # Listed again, since an earlier writer may have been at work until now.
        names = self._names()
        self.done = {int(found[1]) for name in names if (found := _SHARD_FILE.fullmatch(name))}

    def _names(self) -> list[str]:
        names = [each.relative for each in files_under(self.location)]
        if MANIFEST_FILE not in names and any(not name.startswith(".") for name in names):
            raise SkillQGError(
                f"{self.location}: holds files that are not a run; name a new folder"
            )
        return names

    def earlier(self) -> Manifest | None:
        """The run that has shards here, if there is one."""
        if not self.done:
            return None
        try:
            manifest = Manifest.model_validate_json((self.location / MANIFEST_FILE).read_bytes())
        except ValidationError as error:
            raise SkillQGError(
                f"{self.location / MANIFEST_FILE}: damaged, or written by a newer skillqg "
                f"({error.errors()[0]['msg']})"
            ) from None
        return manifest if manifest.finished else manifest.begun(max(self.done))

    def save(self, manifest: Manifest) -> None:
        self._check_claim()
        write_whole(self.location / MANIFEST_FILE, manifest.model_dump_json(indent=2).encode())

    def save_input_notes(self, notes: Iterable[Sequence[Row]]) -> None:
        file = self.location / f"{REJECTS_FOLDER}/input.jsonl"
        with draft_for(file) as draft:
            write_jsonl(draft, notes)
            publish(draft, file)

    def _shard(self, number: int) -> Location:
        return self.location / f"shard-{number:07}.parquet"

    def save_shard(self, number: int, rows: Sequence[Row], schema: pa.Schema, tally: Tally) -> None:
        self._check_claim()
        if tally.notes:
            lines = "".join(to_json(note) + "\n" for note in tally.notes)
            write_whole(self.location / f"{REJECTS_FOLDER}/shard-{number:07}.jsonl", lines.encode())
        content = pa.BufferOutputStream()
        table = as_table(rows, schema.with_metadata({_COUNTS_KEY: json.dumps(tally.counts())}))
        pq.write_table(table, content, compression="zstd")
        write_whole(self._shard(number), content.getvalue().to_pybytes())

    def counts_of_done(self) -> Tally:
        def counts(number: int) -> Tally:
            with reading(self._shard(number)), self._shard(number).open("rb") as file:
                return Tally(**json.loads(pq.read_schema(file).metadata[_COUNTS_KEY]))

        total = Tally()
        for tally in map_on_threads(counts, sorted(self.done)):
            total.add(tally)
        return total
