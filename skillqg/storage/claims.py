"""Holding a folder for one writer. A dead writer's claim is taken over."""

import secrets
import shutil
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import count

from filelock import FileLock, Timeout

from skillqg.errors import SkillQGError, StorageError
from skillqg.storage.locations import DRAFT_PREFIX, Location
from skillqg.storage.s3 import PreconditionError, S3Path

LOCK_FILE = ".lock"
# A claim on S3 is rewritten this often, and is dead once it has missed a few turns.
_RENEW_SECONDS, _DEAD_SECONDS = 2.0, 9.0


@contextmanager
def claimed(folder: Location) -> Iterator[Callable[[], None]]:
    """Yields a function to call before each write. It raises if the claim has been lost."""
    busy = SkillQGError(f"{folder}: another run is writing here; wait for it, or stop it")
    if isinstance(folder, S3Path):
        with _Lease(folder / LOCK_FILE).held(busy) as check:
            yield check
        return
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / LOCK_FILE).acquire(timeout=0)
    except Timeout:
        raise busy from None
    with lock:
        for left_by_a_dead_writer in list(folder.rglob(f"{DRAFT_PREFIX}*")):
            shutil.rmtree(left_by_a_dead_writer, ignore_errors=True)
        yield lambda: None


class _Lease:
    """S3 has no locks, but it refuses a write whose condition on the ETag fails."""

    def __init__(self, file: S3Path) -> None:
        self._file, self._owner, self._turns = file, secrets.token_hex(16).encode(), count()
        self._etag: str | None = None
        self._fault: Exception | None = None

    def _write(self) -> bool:
        condition = {"IfMatch": self._etag} if self._etag else {"IfNoneMatch": "*"}
        try:
            content = b"%s %d" % (self._owner, next(self._turns))
            self._etag = self._file.write_bytes(content, **condition)
            return True
        except (PreconditionError, FileNotFoundError):
            found = self._file.stat()
            self._etag = found[1] if found else None
            # In an outage a write can succeed without our hearing of it.
            with suppress(FileNotFoundError):
                return self._file.read_bytes().startswith(self._owner)
            return self._write()

    def _renew(self, done: threading.Event) -> None:
        while not (self._fault or done.wait(_RENEW_SECONDS)):
            try:
                if not self._write():
                    self._fault = StorageError(f"{self._file.parent}: another run has taken over")
            except StorageError as error:
                self._fault = error

    def _check(self) -> None:
        if self._fault:
            raise self._fault

    @contextmanager
    def held(self, busy: Exception) -> Iterator[Callable[[], None]]:
        if not self._write():
            time.sleep(_DEAD_SECONDS)
            # This succeeds only if the holder has not written in the meantime.
            if not self._write():
                raise busy
        done = threading.Event()
        renewing = threading.Thread(target=self._renew, args=(done,), daemon=True)
        renewing.start()
        try:
            yield self._check
        finally:
            done.set()
            renewing.join(_DEAD_SECONDS)
            if not (self._fault or renewing.is_alive()):
                # Deleting is a permission of its own, and a claim that stays only looks dead.
                with suppress(StorageError):
                    self._file.unlink()
