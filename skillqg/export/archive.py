"""Zip archives."""

import io
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from stat import S_IFREG
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from skillqg.export.format import Part
from skillqg.export.selection import Selection

ZIP_SUFFIX = ".zip"


def write_zip(path: Path, members: Mapping[str, bytes | Path]) -> None:
    """Members carry no date, so the same content gives the same archive."""
    with ZipFile(path, "w") as archive:
        for name, content in members.items():
            member = ZipInfo(name)
            member.compress_type, member.external_attr = ZIP_DEFLATED, (S_IFREG | 0o644) << 16
            # Knowing the size, `zipfile` turns to Zip64 only for a member that needs it.
            member.file_size = (
                len(content) if isinstance(content, bytes) else content.stat().st_size
            )
            with (
                io.BytesIO(content) if isinstance(content, bytes) else content.open("rb") as source,
                archive.open(member, "w") as target,
            ):
                shutil.copyfileobj(source, target)


def write_zipped(path: Path, parts: Sequence[Part], selection: Selection) -> None:
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        for part in parts:
            part.write(Path(scratch, part.name), selection)
        write_zip(path, {part.name: Path(scratch, part.name) for part in parts})
