"""A corpus's distinct passages: read on workers if there is enough to read, then compared."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import islice

from skillqg.batch.feeds import Feed, Progress
from skillqg.batch.placement import Placement
from skillqg.batch.reading import Piece, ReadJob, parts_of
from skillqg.corpus.documents import Columns
from skillqg.corpus.duplicates import Duplicate, DuplicateFinder
from skillqg.corpus.files import InputFile
from skillqg.options import ModelOptions
from skillqg.records import Passage
from skillqg.spool import Spool
from skillqg.tally import Tally

Intakes = Sequence[Sequence[InputFile]]
_PARTS_WORTH_RAY = 8
_NOTES_IN_MEMORY = 10_000


@dataclass(frozen=True)
class Gatherer:
    placement: Placement
    # Passages are cut to fit its model.
    options: ModelOptions
    progress: Progress

    def fill(self, feed: Feed[Passage], intakes: Intakes, columns: Columns, near: bool) -> None:
        tally, counts = Tally(), [0] * len(intakes)
        with closing(Spool[list[Passage]]()) as found, DuplicateFinder(near) as finder:
            for intake, results in self._read(feed, intakes, columns):
                found.extend([[passage for passage, _ in results]])
                finder.add(signature for _, signature in results)
                counts[intake] += len(results)
            judged = _judged((each for part in found for each in part), finder.duplicates())

            def distinct(count: int) -> Iterator[Passage]:
                for passage, duplicate in islice(judged, count):
                    if duplicate is None:
                        yield passage
                        continue
                    _skip(passage, duplicate, tally)
                    if len(tally.notes) >= _NOTES_IN_MEMORY:
                        feed.account(tally)

            for count in counts:
                feed.add_intake(distinct(count), tally)

    def _read(
        self, feed: Feed[Passage], intakes: Intakes, columns: Columns
    ) -> Iterator[tuple[int, list[tuple[Passage, bytes]]]]:
        tally, ends = Tally(), []
        with closing(Spool[list[Piece]]()) as parts:
            for files in intakes:
                for part in parts_of(files, columns, tally):
                    parts.extend([part])
                    feed.account(tally)
                ends.append(len(parts))
            feed.account(tally)
            on_ray = self.placement.where.workers != 0 and len(parts) >= _PARTS_WORTH_RAY
            options = self.options.model_copy(update={"device": "cpu", "precision": "fp32"})
            job, numbers = ReadJob(columns), range(len(parts))
            with (
                self.progress("parts of the input", len(parts)) as advance,
                self.placement.run(job, options, parts.__getitem__, numbers, on_ray) as outcomes,
            ):
                for number, results, own in outcomes:
                    feed.account(own)
                    advance(1)
                    yield bisect_right(ends, number), results


def _judged(
    passages: Iterable[Passage], duplicates: Iterator[Duplicate]
) -> Iterator[tuple[Passage, Duplicate | None]]:
    upcoming = next(duplicates, None)
    for place, passage in enumerate(passages):
        if upcoming and upcoming.place == place:
            yield passage, upcoming
            upcoming = next(duplicates, None)
        else:
            yield passage, None


def _skip(passage: Passage, duplicate: Duplicate, tally: Tally) -> None:
    tally.skip(
        "repeated passage" if duplicate.kept_id == passage.id else "duplicate of another passage",
        doc_id=passage.doc_id,
        passage_id=passage.id,
        kept_passage_id=duplicate.kept_id,
        similarity=duplicate.similarity,
    )
