"""An uploaded file's documents."""

import asyncio

import ray
from starlette.exceptions import HTTPException

from skillqg.corpus.contents import GZIP_SUFFIX, Upload, require_suffix
from skillqg.corpus.documents import INPUT_SUFFIXES, Columns, Document, documents_in
from skillqg.corpus.files import InputFile
from skillqg.errors import SkillQGError
from skillqg.serving import limits
from skillqg.serving.faults import log_fault
from skillqg.tally import Tally

_PARSERS_AT_ONCE = 2
# Plain text of this size takes a moment to read, and less than starting a process would.
_QUICK_TEXT_BYTES = 2 * limits.DOCUMENT_CHARACTERS


def _parse(upload: Upload) -> tuple[list[Document], Tally] | None:
    """`None` as soon as the text is over the limits."""
    tally, documents, size = Tally(), list[Document](), 0
    file = InputFile(upload, upload.name, len(upload.content))
    for document in documents_in(file, tally, Columns()):
        documents.append(document)
        size += len(document.text) + len(str(document.metadata or ""))
        if size > limits.DOCUMENT_CHARACTERS or len(documents) > limits.DOCUMENT_SECTIONS:
            return None
    return documents, Tally(**tally.counts())


class UploadReader:
    """Parsers run in Ray tasks, where one that hangs or crashes takes nothing with it."""

    def __init__(self) -> None:
        self._slots = asyncio.Semaphore(_PARSERS_AT_ONCE)
        self._task = ray.remote(num_cpus=0, max_retries=0)(_parse)

    async def read(self, name: str, content: bytes) -> tuple[list[Document], Tally]:
        upload = Upload(name, name, content)
        if name.lower().endswith(GZIP_SUFFIX):
            raise SkillQGError(f"{name}: unpack it first")
        if require_suffix(upload, INPUT_SUFFIXES) == ".txt" and len(content) <= _QUICK_TEXT_BYTES:
            parsed = await asyncio.to_thread(_parse, upload)
        else:
            parsed = await self._parse_apart(upload)
        if parsed is None:
            raise HTTPException(
                413,
                f"{name}: over {limits.DOCUMENT_CHARACTERS:,} characters, or "
                f"{limits.DOCUMENT_SECTIONS:,} sections or rows; use `skillqg generate` for it",
            )
        return parsed

    async def _parse_apart(self, upload: Upload) -> tuple[list[Document], Tally] | None:
        async with self._slots:
            task = self._task.remote(upload)
            try:
                async with asyncio.timeout(limits.PARSING_SECONDS):
                    return await task
            except TimeoutError:
                fault = f"still being read after {limits.PARSING_SECONDS} seconds; split it"
            except ray.exceptions.RayError as error:
                log_fault(error)
                fault = "cannot be read; save it anew, or paste its text"
            finally:
                # It does nothing to a task that has ended.
                ray.cancel(task, force=True)
        raise SkillQGError(f"{upload}: {fault}")
