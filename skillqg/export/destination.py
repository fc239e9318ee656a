"""Where an export's files go: beside one another, into a folder, or into a zip."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from skillqg.errors import SkillQGError
from skillqg.export.archive import ZIP_SUFFIX, write_zipped
from skillqg.export.catalogue import FORMAT_OF_SUFFIX
from skillqg.export.folder import WholeFolder
from skillqg.export.format import Format, Part
from skillqg.export.output import WholeFile
from skillqg.export.selection import Selection
from skillqg.export.splits import SPLITS
from skillqg.storage.locations import Location, locate

# Endings that promise a kind of file that no format writes.
_FOREIGN_SUFFIXES = (".pdf", ".docx", ".xls", ".xml", ".tsv", ".gz")


class Destination:
    """Construct it before any work, so that a bad path costs nothing."""

    def __init__(self, given: str, chosen: Format, splits: Sequence[str], overwrite: bool) -> None:
        self._location, self._parts = locate(given), chosen.parts(splits)
        several = len(self._parts) > 1
        self._in_folder = (
            given.endswith("/")
            or (isinstance(self._location, Path) and self._location.is_dir())
            or (several and not self._location.suffix)
        )
        ending = "" if self._in_folder else self._location.suffix.lower()
        _require_fitting(ending, chosen, given)
        self._zipped = ending == ZIP_SUFFIX and (several or chosen.suffix != ZIP_SUFFIX)
        self._folder: WholeFolder | None = None
        self._files: list[WholeFile] = []
        # What will exist afterwards.
        self.locations = [self._location]
        if self._zipped:
            self._files = [WholeFile(self._location, overwrite)]
        elif chosen.split_file:
            replaceable = {part.name for part in chosen.parts(SPLITS)}
            self._folder = WholeFolder(self._location, overwrite, replaceable)
        else:
            self.locations = [self._place(part) for part in self._parts]
            self._files = [WholeFile(each, overwrite) for each in self.locations]
            self._refuse_stale_splits(chosen.parts(SPLITS) if splits else [])

    def _place(self, part: Part) -> Location:
        named = self._location
        if self._in_folder:
            return named / part.name
        stem = named.name.removesuffix(named.suffix)
        return named.parent / f"{stem}-{part.tail}{named.suffix}" if part.tail else named

    def _refuse_stale_splits(self, possible: Sequence[Part]) -> None:
        for place in map(self._place, possible):
            if place not in self.locations and place.exists():
                raise SkillQGError(
                    f"{place}: is from another split, and would overlap with this one; remove it"
                )

    def write(self, selection: Selection) -> None:
        """No file appears until all of them are written."""
        with ExitStack() as stack:
            drafts = [stack.enter_context(file.draft()) for file in self._files]
            if self._zipped:
                write_zipped(drafts[0], self._parts, selection)
                return
            if self._folder:
                names = [part.name for part in self._parts]
                folder = stack.enter_context(self._folder.draft(names))
                drafts = [folder / name for name in names]
            for part, draft in zip(self._parts, drafts, strict=True):
                part.write(draft, selection)


def _require_fitting(ending: str, chosen: Format, given: str) -> None:
    """An ending that stands for no format is the user's affair, as in "quiz.txt" or "set-v1.2"."""
    taken = ending in FORMAT_OF_SUFFIX or ending in _FOREIGN_SUFFIXES
    # Many tools keep JSON Lines under ".json".
    fits = ending == chosen.suffix or (ending, chosen.suffix) == (".json", ".jsonl")
    if taken and not fits:
        wanted = f"a {chosen.suffix} file" if chosen.suffix else "a folder or a .zip file"
        raise SkillQGError(f"{given}: {chosen.label} is not written as {ending}; name {wanted}")
