"""A folder or S3 prefix of pretrained models, for machines without internet."""

import json
import os
import shutil
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from filelock import FileLock

from skillqg.errors import SkillQGError
from skillqg.storage.locations import (
    Location,
    cache_folder,
    draft_for,
    files_under,
    local_folder,
    locate,
    publish,
    write_whole,
)

STORE_VARIABLE = "SKILLQG_MODELS"
# S3 cannot make several files appear at once, so a model counts only once this is written.
SIZES_FILE = "sizes.json"


def _folder(store: Location, name: str) -> Location:
    # No Hugging Face name holds two hyphens in a row.
    return store / name.replace("/", "--")


def holds(store: Location, name: str) -> bool:
    """Whether all of the model is there, which it is not after a copy that was cut short."""
    folder = _folder(store, name)
    found = {entry.relative: entry.size for entry in files_under(folder)}
    try:
        sizes = json.loads((folder / SIZES_FILE).read_bytes())
    except (FileNotFoundError, ValueError):
        return False
    return isinstance(sizes, dict) and sizes.items() <= found.items()


def put(store: Location, name: str, files: Mapping[str, Path]) -> None:
    folder = _folder(store, name)
    for relative, file in files.items():
        with draft_for(folder / relative) as draft:
            shutil.copyfile(file, draft)
            publish(draft, folder / relative)
    sizes = {relative: file.stat().st_size for relative, file in files.items()}
    write_whole(folder / SIZES_FILE, json.dumps(sizes, indent=2, sort_keys=True).encode())


def stored(name: str, option: str = "") -> Path | None:
    """The model's folder on this machine, if a store is set. `option` makes `download` add it."""
    if not (store := os.environ.get(STORE_VARIABLE)):
        return None
    try:
        return _local_copy(locate(store), name)
    except FileNotFoundError:
        command = " ".join(filter(None, ["skillqg download", option, "-o", store]))
        raise SkillQGError(
            f"{name}: missing or incomplete in {STORE_VARIABLE}; with internet, run: {command}"
        ) from None


@cache
def _local_copy(store: Location, name: str) -> Path:
    """Raises for a missing model, so that the cache does not remember it as missing."""
    if not holds(store, name):
        raise FileNotFoundError(name)
    folder = _folder(store, name)
    if isinstance(folder, Path):
        return folder.resolve()
    # A node's workers start together, and one copy serves them all.
    with FileLock(cache_folder() / f"{folder.name}.lock"):
        return local_folder(folder)
