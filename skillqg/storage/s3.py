"""An S3 object or prefix, with the part of `pathlib.Path` that we use."""

import io
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path, PurePosixPath
from typing import IO, Any, Literal, TypeVar

from skillqg.errors import SkillQGError, StorageError

SCHEME = "s3://"
OUTAGE_SECONDS = 600
# Until S3 has answered once, silence more likely means a wrong endpoint than an outage.
REACHED = threading.Event()
_CHUNK_BYTES = 8 << 20
_MAKING_CLIENT = threading.Lock()
# Amazon sends these with a status of 400 or 409, and asks for another try.
_PASSING_FAULTS = {"RequestTimeout", "OperationAborted", "ConditionalRequestConflict"}

Answer = TypeVar("Answer")


class PreconditionError(StorageError):
    """The object is not the version that the request named."""


@cache
def client() -> Any:
    import boto3
    from botocore.config import Config

    retries: Any = {"mode": "standard"}
    with _MAKING_CLIENT:
        config = Config(retries=retries, connect_timeout=10, max_pool_connections=32)
        return boto3.Session().client("s3", config=config)


@dataclass(frozen=True)
class S3Path:
    bucket: str
    key: str

    @classmethod
    def parse(cls, url: str) -> "S3Path":
        bucket, _, key = url.removeprefix(SCHEME).partition("/")
        if not bucket or ":" in bucket or "@" in bucket:
            # The address is not repeated, since it may hold a secret.
            raise SkillQGError(
                "write an S3 address as s3://BUCKET/KEY; credentials go in the environment"
            )
        return cls(bucket, key.rstrip("/"))

    def __str__(self) -> str:
        return f"{SCHEME}{self.bucket}/{self.key}"

    def __truediv__(self, name: str) -> "S3Path":
        return S3Path(self.bucket, self._prefix + name)

    @property
    def _prefix(self) -> str:
        return f"{self.key}/" if self.key else ""

    @property
    def name(self) -> str:
        return self.key.rpartition("/")[2] or self.bucket

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.key).suffix

    @property
    def parent(self) -> "S3Path":
        return S3Path(self.bucket, self.key.rpartition("/")[0])

    def resolve(self) -> "S3Path":
        return self

    def _patiently(self, request: Callable[[], Answer]) -> Answer:
        """Waits out an outage. Faults are named by their code alone, which holds no credential."""
        from botocore import exceptions as faults

        deadline, pause = time.monotonic() + OUTAGE_SECONDS, 0.5
        while True:
            try:
                answer = request()
                REACHED.set()
                return answer
            except faults.ClientError as error:
                REACHED.set()
                status = error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0)
                cause = error.response.get("Error", {}).get("Code", str(status))
                # 501 is for a feature that the server lacks, such as conditional writes.
                passes = status in (408, 429) or (status >= 500 and status != 501)
                if not (passes or cause in _PASSING_FAULTS):
                    raise self._refusal(status, cause) from None
            except (faults.ConnectionError, faults.HTTPClientError, faults.IncompleteReadError):
                cause = "no answer; check the network and AWS_ENDPOINT_URL"
            except faults.NoCredentialsError:
                raise StorageError(f"{self}: found no AWS credentials") from None
            except faults.BotoCoreError as error:
                raise StorageError(
                    f"{self}: check the AWS settings ({type(error).__name__})"
                ) from None
            if not REACHED.is_set() or time.monotonic() > deadline:
                raise StorageError(f"{self}: S3 is not available ({cause})")
            time.sleep(pause)
            pause = min(2 * pause, 8)

    def _refusal(self, status: int, code: str) -> Exception:
        if status == 404 and code != "NoSuchBucket":
            return FileNotFoundError(2, "No such object", str(self))
        if status == 412:
            return PreconditionError(f"{self}: changed while it was in use")
        meaning = {403: "access denied", 404: "no such bucket"}.get(status, "refused")
        # The answer to HEAD has no body, and so no code of its own.
        hint = "; without s3:ListBucket, a missing key gives this too" if code == "403" else ""
        return StorageError(f"{self}: {meaning} ({code}){hint}")

    def _call(self, operation: str, **arguments: Any) -> Any:
        def request() -> Any:
            reply = getattr(client(), operation)(Bucket=self.bucket, Key=self.key, **arguments)
            # A connection can also break while the body is on its way.
            return reply | {"Body": reply["Body"].read()} if "Body" in reply else reply

        return self._patiently(request)

    def stat(self) -> tuple[int, str] | None:
        """The object's size and ETag, if there is one."""
        try:
            head = self._call("head_object") if self.key else None
        except FileNotFoundError:
            return None
        return head and (head["ContentLength"], head["ETag"])

    def exists(self) -> bool:
        return self.stat() is not None

    def objects(self) -> Iterator[tuple[str, int, str]]:
        """The key after this prefix, the size and the ETag of all that lies under it."""
        arguments = {"Bucket": self.bucket, "Prefix": self._prefix}
        while True:
            page = self._patiently(lambda: client().list_objects_v2(**arguments))
            for each in page.get("Contents", ()):
                if not each["Key"].endswith("/"):
                    yield each["Key"].removeprefix(self._prefix), each["Size"], each["ETag"]
            if not page.get("IsTruncated"):
                return
            arguments["ContinuationToken"] = page["NextContinuationToken"]

    def read_bytes(self, **conditions: str) -> bytes:
        return self._call("get_object", **conditions)["Body"]

    def write_bytes(self, content: bytes, **conditions: str) -> str:
        """Returns the new ETag."""
        return self._call("put_object", Body=content, **conditions)["ETag"]

    def upload(self, file: Path) -> None:
        with file.open("rb") as first:
            small = first.read(_CHUNK_BYTES + 1)
        if len(small) <= _CHUNK_BYTES:
            self.write_bytes(small)
        else:
            self._patiently(partial(self._upload_in_parts, file))

    def _upload_in_parts(self, file: Path) -> None:
        with file.open("rb") as content:
            client().upload_fileobj(content, self.bucket, self.key)

    def require_writable(self) -> None:
        """Starts an upload and takes it back, which leaves nothing behind."""
        upload = self._call("create_multipart_upload")["UploadId"]
        with suppress(StorageError, FileNotFoundError):
            self._call("abort_multipart_upload", UploadId=upload)

    def unlink(self) -> None:
        self._call("delete_object")

    def open(self, mode: Literal["rb"]) -> IO[bytes]:
        head = self._call("head_object")
        return io.BufferedReader(_Ranges(self, head["ContentLength"], head["ETag"]), _CHUNK_BYTES)


class _Ranges(io.RawIOBase):
    """One version of an object, read by range, so that an outage costs one piece of it."""

    def __init__(self, path: S3Path, size: int, etag: str) -> None:
        self._path, self._size, self._etag, self._position = path, size, etag, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def readall(self) -> bytes:
        return b"".join(iter(partial(self.read, _CHUNK_BYTES), b""))

    def readinto(self, buffer: Any) -> int:
        start, end = self._position, min(self._position + len(buffer), self._size)
        if start >= end:
            return 0
        piece = self._path.read_bytes(Range=f"bytes={start}-{end - 1}", IfMatch=self._etag)
        buffer[: len(piece)] = piece
        self._position += len(piece)
        return len(piece)
