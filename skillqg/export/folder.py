"""An output folder, which appears whole or not at all."""

import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from skillqg.errors import SkillQGError, StorageError
from skillqg.storage.locations import Location, draft_for, file_at, files_under
from skillqg.storage.s3 import S3Path

# File browsers leave these in any folder that they show.
_LITTER = (".DS_Store", "Thumbs.db", "desktop.ini")


class WholeFolder:
    """Construct it before any work, so that a bad path costs nothing.

    `overwrite` replaces only a folder that holds nothing but `replaceable` files, so that a slip
    of the hand cannot delete other work.
    """

    def __init__(self, location: Location, overwrite: bool, replaceable: Collection[str]) -> None:
        self._shown, self._location = location, location.resolve()
        self._overwrite, self._replaceable = overwrite, replaceable
        if file_at(location):
            raise SkillQGError(f"{location}: is a file; name a folder")
        if self._location == Path.cwd():
            raise SkillQGError(f"{location}: is the current folder; name a new one")
        self._earlier_files()
        if isinstance(location, S3Path):
            (location / min(replaceable)).require_writable()

    def _earlier_files(self) -> list[str]:
        found = (entry.relative for entry in files_under(self._location))
        earlier = [name for name in found if name.rpartition("/")[2] not in _LITTER]
        if other := next((name for name in earlier if name not in self._replaceable), None):
            raise SkillQGError(
                f"{self._shown}: holds other files, such as {other}; name a new folder"
            )
        if earlier and not self._overwrite:
            raise SkillQGError(
                f"{self._shown}: already exists; name another folder, or add --overwrite"
            )
        return earlier

    @contextmanager
    def draft(self, names: Sequence[str]) -> Iterator[Path]:
        """A folder to write `names` in. It becomes the output unless the block fails."""
        with draft_for(self._location) as draft:
            draft.mkdir()
            yield draft
            # Something may have appeared since the first look.
            earlier = self._earlier_files()
            if isinstance(self._location, S3Path):
                _upload(draft, names, self._location, earlier)
            else:
                _swap(draft, names, self._location)


def _swap(draft: Path, names: Sequence[str], folder: Path) -> None:
    for name in names:
        with (draft / name).open("rb+") as file:
            os.fsync(file.fileno())
    aside = draft.with_name("earlier")
    try:
        if folder.exists():
            folder.rename(aside)
        draft.rename(folder)
    finally:
        if aside.exists() and not folder.exists():
            aside.rename(folder)


def _upload(draft: Path, names: Sequence[str], prefix: S3Path, earlier: Sequence[str]) -> None:
    """S3 cannot rename. Old and new files never mix, and a failed upload is taken back."""
    for name in earlier:
        (prefix / name).unlink()
    try:
        for name in names:
            (prefix / name).upload(draft / name)
    except BaseException:
        with suppress(StorageError):
            for name in names:
                (prefix / name).unlink()
        raise
