"""Carrying out a command: as a stream of results, or as a run that can be resumed."""

import hashlib
import json
from collections.abc import Generator, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import islice
from math import ceil
from typing import Any, Generic

import pyarrow as pa

from skillqg.ahead import map_on_threads
from skillqg.batch.feeds import Feed, Progress
from skillqg.batch.gathering import Gatherer, Intakes
from skillqg.batch.jobs import Item, Job, Result, as_rows
from skillqg.batch.manifest import InputRecord, IntakeRecord, Manifest
from skillqg.batch.placement import Placement, usual_shard_size
from skillqg.batch.run_folder import RunFolder
from skillqg.batch.sources import Source
from skillqg.corpus.files import InputFile
from skillqg.errors import SkillQGError
from skillqg.options import ModelOptions
from skillqg.spool import Spool
from skillqg.storage.locations import Location
from skillqg.tally import Tally


@dataclass
class Run(Generic[Item, Result]):
    command: str
    job: Job[Item, Result]
    source: Source[Item]
    options: ModelOptions
    placement: Placement
    progress: Progress
    shard_size: int | None = None
    tally: Tally = field(default_factory=Tally)

    def read(self, output: Location | None = None) -> Feed[Item]:
        passed_over = Tally()
        files = self.source.files(passed_over, output)
        self.options = self.placement.settle(self.job, self.options)
        return self._read([files], passed_over)

    def _read(self, intakes: Intakes, passed_over: Tally) -> Feed[Item]:
        gatherer = Gatherer(self.placement, self.options, self.progress)
        feed = self.source.read(intakes, passed_over, gatherer)
        self.tally.add(feed.tally)
        return feed

    def _outcomes(
        self, shards: Spool[list[Item]], size: int, numbers: Sequence[int], ordered: bool
    ) -> Generator[tuple[int, list[Result], Tally], None, None]:
        on_ray = self.placement.uses_ray(self.job, len(numbers) * size)
        with (
            self.progress("shards", len(numbers)) as advance,
            self.placement.run(
                self.job, self.options, shards.__getitem__, numbers, on_ray, ordered
            ) as outcomes,
        ):
            for outcome in outcomes:
                self.tally.add(outcome[2])
                advance(1)
                yield outcome

    def stream(self, output: Location | None) -> Generator[list[Result], None, None]:
        """Results in the order of the input."""
        feed = self.read(output)
        size = self.shard_size or usual_shard_size(self.job, self.options.device, len(feed))
        shards = feed.shards(size)
        yield from (
            results for _, results, _ in self._outcomes(shards, size, range(len(shards)), True)
        )

    def into_folder(self, location: Location) -> int:
        """Make the shards that the folder lacks. Returns how many it already had."""
        passed_over = Tally()
        files = {file.name: file for file in self.source.files(passed_over, location)}
        with RunFolder(location) as folder:
            earlier = folder.earlier()
            manifest = self._manifest(earlier)
            records = dict(zip(files, map_on_threads(_record, files.values()), strict=True))
            if earlier:
                earlier.require_settings(location, manifest)
                earlier.require_inputs(location, records)
            names = self._intakes(location, earlier, list(files))
            whole = earlier and earlier.finished and folder.done == set(range(earlier.shards))
            if earlier and whole and len(names) == len(earlier.intakes):
                self.tally.add(Tally(**earlier.counts))
                return len(folder.done)

            feed = self._read([[files[name] for name in each] for each in names], passed_over)
            shards = feed.shards(manifest.shard_size)
            remaining = iter(shards)
            for own, count in zip(names, feed.counts, strict=True):
                number = ceil(count / manifest.shard_size)
                digest = self._digest(islice(remaining, number))
                inputs = [records[name] for name in own]
                manifest.intakes.append(IntakeRecord(inputs=inputs, shards=number, digest=digest))
            if earlier:
                earlier.require_text(location, manifest.intakes)
            self.tally.add(folder.counts_of_done())
            folder.save(manifest.model_copy(update={"counts": self.tally.counts()}))
            folder.save_input_notes(feed.notes)
            self._make_shards(folder, shards, manifest.shard_size, self.job.schema(shards))
            folder.save(
                manifest.model_copy(update={"counts": self.tally.counts(), "finished": True})
            )
            return len(folder.done)

    def _manifest(self, earlier: Manifest | None) -> Manifest:
        """What this command asks for. What it leaves open is taken from an earlier attempt."""
        named = self.options
        if earlier and named.precision == "auto":
            self.options = named.model_copy(update={"precision": earlier.precision})
        self.options = self.placement.settle(self.job, self.options)
        settings = self.job.settings(self.options) | self.source.settings()
        size = earlier.shard_size if earlier else usual_shard_size(self.job, self.options.device)
        return Manifest(
            command=self.command,
            models={role: getattr(named, role) for role in self.job.model_roles},
            settings=json.loads(json.dumps(settings)),
            precision=self.options.precision,
            shard_size=self.shard_size or size,
        )

    def _intakes(
        self, location: Location, earlier: Manifest | None, names: list[str]
    ) -> list[list[str]]:
        intakes = [[each.name for each in own.inputs] for own in earlier.intakes] if earlier else []
        known = {name for intake in intakes for name in intake}
        added = [name for name in names if name not in known]
        if added and intakes and not self.source.grows:
            raise SkillQGError(
                f"{location}: this kind of run cannot take up {added[0]}; name a new folder"
            )
        return [*intakes, added] if added or not intakes else intakes

    def _digest(self, shards: Iterable[Sequence[Item]]) -> str:
        digest = hashlib.blake2b(digest_size=16)
        for shard in shards:
            digest.update(json.dumps([self.job.key(item) for item in shard]).encode())
        return digest.hexdigest()

    def _make_shards(
        self, folder: RunFolder, shards: Spool[list[Item]], size: int, schema: pa.Schema
    ) -> None:
        def save(outcome: tuple[int, list[Any], Tally]) -> None:
            number, results, tally = outcome
            folder.save_shard(number, as_rows(results), schema, tally)

        numbers = [number for number in range(len(shards)) if number not in folder.done]
        with closing(self._outcomes(shards, size, numbers, ordered=False)) as outcomes:
            # On threads, since S3 would otherwise hold a large cluster back.
            for _ in map_on_threads(save, outcomes):
                pass


def _record(file: InputFile) -> InputRecord:
    location = str(file.source).encode(errors="backslashreplace").decode()
    return InputRecord(name=file.name, location=location, size=file.size, digest=file.digest())
