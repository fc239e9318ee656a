"""spaCy's English pipeline, which is downloaded on first use as the other models are."""

import hashlib
import io
import os
import tarfile
import tempfile
import threading
import urllib.request
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from http.client import HTTPException
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa

from skillqg.download.store import stored
from skillqg.errors import SkillQGError
from skillqg.storage.locations import cache_folder, files_under

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc

MODEL_VARIABLE = "SKILLQG_SPACY_MODEL"
_PACKAGE = "en_core_web_sm"
RELEASE = f"{_PACKAGE}-3.8.0"
# PyPI has no spaCy models. This is conda-forge's package of the MIT-licensed release.
_URL = f"https://conda.anaconda.org/conda-forge/noarch/spacy-model-{RELEASE}-pyhd8ed1ab_0.conda"
_SHA256 = "27649bd0e680285e186c71d8e3e7ac393a6ead2b857b5fb45e391579280e4121"
_DOWNLOAD_SECONDS = 60
# spaCy's pipelines are not safe to share between threads.
_ONE_AT_A_TIME = threading.Lock()


def parse(texts: Sequence[str]) -> list["Doc"]:
    """A parse of each text. Equal texts share one."""
    distinct = list(dict.fromkeys(texts))
    if not distinct:
        return []
    with _ONE_AT_A_TIME:
        parsed = dict(zip(distinct, _pipeline().pipe(distinct, batch_size=32), strict=True))
    return [parsed[text] for text in texts]


@cache
def _pipeline() -> "Language":
    import spacy

    name = locate_parser()
    try:
        return spacy.load(name)
    except OSError:
        raise SkillQGError(f"{name}: not a spaCy package or folder; see {MODEL_VARIABLE}") from None


def locate_parser() -> str:
    """The pipeline's package name or folder, downloaded if need be."""
    if chosen := os.environ.get(MODEL_VARIABLE):
        return chosen
    if folder := stored(RELEASE):
        return str(folder)
    return _PACKAGE if find_spec(_PACKAGE) else str(_cached_parser())


def fetch_parser() -> dict[str, Path]:
    """The pipeline's files in this machine's cache, by their paths within it."""
    folder = _cached_parser()
    return {entry.relative: folder / entry.relative for entry in files_under(folder)}


def _cached_parser() -> Path:
    folder = cache_folder() / RELEASE
    if not folder.exists():
        try:
            download_parser(_URL, _SHA256, folder)
        except (OSError, HTTPException) as error:
            raise SkillQGError(
                f"cannot download spaCy's English model ({error}); "
                f"try again, or run: python -m spacy download {_PACKAGE}"
            ) from None
    return folder


def download_parser(url: str, sha256: str, folder: Path) -> None:
    with urllib.request.urlopen(url, timeout=_DOWNLOAD_SECONDS) as response:
        package = response.read()
    if hashlib.sha256(package).hexdigest() != sha256:
        raise OSError(f"{url} does not have the expected checksum")
    folder.parent.mkdir(parents=True, exist_ok=True)
    outer = zipfile.ZipFile(io.BytesIO(package))
    (inner,) = (name for name in outer.namelist() if name.startswith("pkg-"))
    stream = pa.input_stream(pa.py_buffer(outer.read(inner)), compression="zstd")
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        with tarfile.open(fileobj=stream, mode="r|") as archive:
            archive.extractall(scratch, filter="data")
        # Another worker may have finished the same download first.
        with suppress(OSError):
            next(Path(scratch).rglob("config.cfg")).parent.rename(folder)
