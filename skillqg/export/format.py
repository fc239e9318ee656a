"""What a format is: some files, each with its writer."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, NamedTuple

from skillqg.errors import SkillQGError
from skillqg.export.selection import Selection, Writer
from skillqg.records import Question
from skillqg.spool import Spool, batched, spooled

_BATCH_SIZE = 1024


class Part(NamedTuple):
    """One file of an export."""

    # Its path within a folder or a zip.
    name: str
    writer: Writer
    split: str | None = None
    # What its name gains beside a file that the user named, as in "quiz-key.html".
    tail: str = ""

    def write(self, path: Path, selection: Selection) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self.writer(path, replace(selection, split=self.split))


@dataclass(frozen=True)
class Format:
    label: str
    audience: Literal["ml", "teaching"]
    # Writes each split's file, or the only one.
    writer: Writer
    suffix: str = ""
    media_type: str = "application/zip"
    # The most questions, for a format that is built in memory or that its readers load whole.
    limit: int | None = None
    # More files for each split, by the word that their names gain.
    companions: Mapping[str, Writer] = field(default_factory=dict)
    # A format that is always a folder names each split's file, and has files that all splits share.
    split_file: Callable[[str | None], str] | None = None
    shared_files: Mapping[str, Writer] = field(default_factory=dict)

    def parts(self, splits: Sequence[str | None] = ()) -> list[Part]:
        parts = []
        for split in splits or [None]:
            if self.split_file:
                parts.append(Part(self.split_file(split), self.writer, split))
                continue
            for word, writer in {"": self.writer, **self.companions}.items():
                tail = "-".join(filter(None, (split, word)))
                parts.append(Part((tail or "questions") + self.suffix, writer, split, tail))
        return parts + [Part(*each) for each in self.shared_files.items()]

    @contextmanager
    def gathered(self, questions: Iterable[Question]) -> Iterator[Spool[list[Question]]]:
        """Stops reading as soon as the limit is passed."""

        def within_limit() -> Iterator[Question]:
            for count, question in enumerate(questions, 1):
                if self.limit and count > self.limit:
                    raise SkillQGError(
                        f"{self.label} takes at most {self.limit:,} questions; export a part "
                        "of the run, such as one shard, or use csv"
                    )
                yield question

        with spooled(batched(within_limit(), _BATCH_SIZE)) as batches:
            yield batches
