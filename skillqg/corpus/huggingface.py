"""Hugging Face data sets, on the Hub or in a folder."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl

from skillqg.corpus.rows import TableRow
from skillqg.errors import SkillQGError, require_package
from skillqg.records import stable_id
from skillqg.settings import one_of

_SCHEME = "hf://"


@dataclass(frozen=True)
class DataSet:
    # A name on the Hub, a folder of data files, or a `save_to_disk` folder.
    path: str
    subset: str | None = None
    # `None` is every split.
    split: str | None = None

    def __str__(self) -> str:
        return self.path

    @property
    def name(self) -> str:
        base = Path(self.path).resolve().name if Path(self.path).exists() else self.path
        return "/".join(filter(None, (base, self.subset, self.split)))

    def _splits(self) -> list[Any]:
        require_package("datasets", extra="huggingface")
        import datasets

        try:
            if _is_saved(self.path):
                found = datasets.load_from_disk(self.path)
                found = found[self.split] if self.split and isinstance(found, dict) else found
            else:
                found = datasets.load_dataset(self.path, self.subset, split=self.split)
        except (OSError, ValueError, KeyError) as error:
            what = f"the split {self.split!r}" if self.split else "this data set"
            cause = str(error).partition("\n")[0]
            raise SkillQGError(f"{self}: cannot load {what}: {cause}") from error
        return list(found.values()) if isinstance(found, dict) else [found]

    def fingerprint(self) -> str:
        return stable_id([split._fingerprint for split in self._splits()])

    def rows(self) -> Iterator[TableRow]:
        # Through Arrow, so that images and sounds in other columns are not decoded.
        batches = (b for split in self._splits() for b in split.with_format("arrow").iter(1024))
        rows = (row for batch in batches for row in batch.to_pylist())
        return (TableRow(f"{self}, row {n}", n, row) for n, row in enumerate(rows, 1))


def _is_saved(folder: str) -> bool:
    markers = (["state.json", "dataset_info.json"], ["dataset_dict.json"])
    return any(all(Path(folder, name).is_file() for name in names) for names in markers)


def data_set_at(given: str) -> DataSet | None:
    """For `hf://OWNER/NAME?split=train&subset=en`, or a `save_to_disk` folder."""
    if not given.startswith(_SCHEME):
        return DataSet(given) if _is_saved(given) else None
    name, _, query = given.removeprefix(_SCHEME).removeprefix("datasets/").partition("?")
    choices = {one_of("key", key, ("split", "subset")): value for key, value in parse_qsl(query)}
    return DataSet(name, **choices)
