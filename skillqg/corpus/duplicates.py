"""Finding duplicate and near-duplicate passages by MinHash, in memory that does not grow.

Two passages agree in each value of their signatures with a probability of J, the Jaccard
similarity of their three-word sequences. They are compared if they agree in all four values of any
of 24 bands, which has the probability 1 - (1 - J^4)^24: 4% at J = 0.2, 96% at 0.6, 99.9% at 0.7.
"""

import hashlib
import math
import os
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skillqg.records import Passage
from skillqg.text.words import words

SIMILAR = 0.6
_BANDS, _VALUES = 24, 96
_ID_BYTES = 10
# A signature is the passage's id, and sixteen bits of each smallest hash.
_SIGNATURE = np.dtype([("id", np.uint8, _ID_BYTES), ("values", "<u2", _VALUES)])
_PAIR = np.dtype([("key", np.uint64), ("value", np.uint64)])
_PAIRS_IN_MEMORY = 1 << 19
_MOST_FILES = 200
_MULTIPLIERS = np.frombuffer(hashlib.shake_128(b"minhash").digest(8 * _VALUES), "<u8") | np.uint64(
    1
)


def signature(passage: Passage) -> bytes:
    hashes = np.array([zlib.crc32(word.encode()) for word in words(passage.text)] + [0], np.uint64)
    hashes = np.resize(hashes, max(len(hashes), 4))
    triples = hashes[:-3] * _MULTIPLIERS[0] + hashes[1:-2] * _MULTIPLIERS[1] + hashes[2:-1]
    smallest = (triples[:, None] * _MULTIPLIERS).min(0)
    return bytes.fromhex(passage.id) + (smallest >> np.uint64(32)).astype("<u2").tobytes()


class Duplicate(NamedTuple):
    # Its place among all the passages.
    place: int
    kept_id: str
    similarity: float


class _Buckets(ExitStack):
    """Pairs of numbers on disk, in parts that each fit in memory."""

    def __init__(self, pairs: int) -> None:
        super().__init__()
        self.count = min(_MOST_FILES, math.ceil(pairs / _PAIRS_IN_MEMORY)) or 1
        self._files = [self.enter_context(tempfile.TemporaryFile()) for _ in range(self.count)]

    def add(
        self, keys: NDArray[np.uint64], values: NDArray[np.uint64], buckets: NDArray[np.uint64]
    ) -> None:
        order = np.argsort(buckets.astype(np.uint8), kind="stable")
        pairs = np.rec.fromarrays([keys[order], values[order]], _PAIR)
        ends = np.cumsum(np.bincount(buckets.astype(np.intp), minlength=self.count))
        for file, part in zip(self._files, np.split(pairs, ends[:-1]), strict=True):
            file.write(part.tobytes())

    def parts(self) -> Iterator[NDArray[np.void]]:
        for file in self._files:
            file.seek(0)
            yield np.frombuffer(file.read(), _PAIR)
            file.close()


class DuplicateFinder(ExitStack):
    """Of like passages the first is kept, so adding passages never changes an earlier verdict."""

    def __init__(self, near: bool) -> None:
        """Without `near`, only passages with the same id are duplicates."""
        super().__init__()
        self._near, self._count = near, 0
        self._signatures = self.enter_context(tempfile.TemporaryFile())
        # For each passage, one more than the index of the one that is kept in its place.
        self._keepers = self.enter_context(tempfile.TemporaryFile())

    def add(self, signatures: Iterable[bytes]) -> None:
        self._count += self._signatures.write(b"".join(signatures)) // _SIGNATURE.itemsize

    def _read(self, start: int, count: int = 1) -> NDArray[np.void]:
        size = _SIGNATURE.itemsize
        return np.frombuffer(
            os.pread(self._signatures.fileno(), count * size, start * size), _SIGNATURE
        )

    def _keys(self, signatures: NDArray[np.void]) -> NDArray[np.uint64]:
        ids = signatures["id"][:, :8].copy().view("<u8")
        bands = signatures["values"].copy().view("<u8") * _MULTIPLIERS[:_BANDS]
        return np.hstack([ids, bands]) if self._near else ids

    def _suspects(self) -> Iterator[tuple[int, int]]:
        """In order, each passage with the first that shares one of its keys."""
        pairs, step = self._count * (1 + _BANDS * self._near), 8192
        with _Buckets(pairs) as by_key, _Buckets(pairs) as by_index:
            for start in range(0, self._count, step):
                keys = self._keys(self._read(start, step))
                indexes = np.arange(start, start + len(keys), dtype=np.uint64).repeat(keys.shape[1])
                by_key.add(
                    keys.ravel(), indexes, (keys.ravel() >> np.uint64(40)) % np.uint64(by_key.count)
                )
            for part in by_key.parts():
                _, first, group = np.unique(part["key"], return_index=True, return_inverse=True)
                earliest = part["value"][first][group]
                repeats = earliest < part["value"]
                later = part["value"][repeats]
                by_index.add(
                    later,
                    earliest[repeats],
                    later * np.uint64(by_index.count) // np.uint64(self._count),
                )
            for part in by_index.parts():
                both = np.unique(part["key"] << np.uint64(32) | part["value"])
                yield from (divmod(int(each), 1 << 32) for each in both)

    def duplicates(self) -> Iterator[Duplicate]:
        """In the order of the passages."""
        self._signatures.flush()
        keepers, last = self._keepers.fileno(), -1
        for index, earlier in self._suspects():
            if index == last:
                continue
            kept = (int.from_bytes(os.pread(keepers, 8, 8 * earlier)) or earlier + 1) - 1
            (own,), (other,) = self._read(index), self._read(kept)
            similarity = np.count_nonzero(own["values"] == other["values"]) / _VALUES
            if similarity >= SIMILAR if self._near else own == other:
                os.pwrite(keepers, (kept + 1).to_bytes(8), 8 * index)
                last = index
                yield Duplicate(index, other["id"].tobytes().hex(), round(float(similarity), 2))
