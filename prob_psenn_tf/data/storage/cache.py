"""Arrays computed from files, kept on disk under the files' content, for their owner alone."""

import contextlib
import dataclasses
import functools
import hashlib
import io
import os
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import diskcache
import numpy as np

from prob_psenn_tf.errors import InputError
from prob_psenn_tf.migrations import cache as migrations

_VERSION = 4
"""Raise this when a file would be read as other pixels."""

_USUAL_GIGABYTES, _SEAL_BYTES = 5, 32
_MOVE_IT = "Set PROB_PSENN_CACHE_DIR to a folder that you can write in."


def folder() -> Path:
    """Where features and downloads are kept. It is made if it is missing."""
    usual = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "prob_psenn")
    path = Path(os.environ.get("PROB_PSENN_CACHE_DIR") or usual).expanduser()
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise OSError(f"Cannot make the cache {path}: {error.strerror}. {_MOVE_IT}") from None
    return path


def digest(path: Path) -> bytes:
    """Of a file's content. A process reads it once, unless the file changes."""
    status = path.stat()
    signs_of_change = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return _digest(path.absolute(), *signs_of_change)


@functools.cache
def _digest(path: Path, *signs_of_change: int) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


@dataclasses.dataclass(frozen=True)
class ArrayCache:
    """The results of one computation.

    Attributes:
        kinds: The first names the computation, with all that its results depend on. An entry of any
            other will do as well.
    """

    entries: diskcache.Cache
    kinds: Sequence[str]

    def arrays(
        self,
        paths: Sequence[Path],
        compute: Callable[[Sequence[Path]], Sequence[np.ndarray | None]],
        batch_size: int,
        advance: Callable[[int], object] = lambda count: None,
        taken: Callable[[np.ndarray], np.ndarray] = lambda array: array,
    ) -> list[np.ndarray | None]:
        """What is `taken` from each file's array. `compute` gets those that the cache lacks.

        Each batch is saved at once, so an interruption loses one. A result of `None` is not saved.
        """
        contents: list[bytes] = []
        found: dict[bytes, np.ndarray] = {}
        waiting: dict[bytes, Path] = {}
        for count, path in enumerate(paths, 1):
            contents.append(content := digest(path))
            if (array := self._get(content)) is not None:
                found[content] = taken(array)
            else:
                waiting[content] = path
            if waiting and (len(waiting) == batch_size or count == len(paths)):
                for before, array in zip(waiting, compute(list(waiting.values())), strict=True):
                    if array is not None:
                        found[before] = taken(array)
                        if digest(waiting[before]) == before:  # It was not edited meanwhile.
                            self._put(before, array)
                waiting.clear()
            advance(1)
        return list(map(found.get, contents))

    def array(self, compute: Callable[[], np.ndarray]) -> np.ndarray:
        """The one result of a computation that reads no file."""
        if (array := self._get(b"")) is None:
            self._put(b"", array := compute())
        return array

    def _get(self, content: bytes) -> np.ndarray | None:
        for key in (_key(kind, content) for kind in self.kinds):
            entry = self.entries.get(key, b"", retry=True)
            seal, packed = entry[:_SEAL_BYTES], entry[_SEAL_BYTES:]
            if seal == _seal(key, packed):
                return np.load(io.BytesIO(packed))
        return None

    def _put(self, content: bytes, array: np.ndarray) -> None:
        np.save(buffer := io.BytesIO(), array)
        packed = buffer.getvalue()
        key = _key(self.kinds[0], content)
        try:
            self.entries.set(key, _seal(key, packed) + packed, retry=True)
        except OSError as error:
            raise _unusable(self.entries.directory, error.strerror) from None


@contextlib.contextmanager
def opened(*kinds: str) -> Iterator[ArrayCache]:
    """Past its limit, the cache forgets what has gone unused for longest."""
    location = folder() / f"features-{os.getuid()}"
    migrations.remove_readable(location.parent)
    settings = {"eviction_policy": "least-recently-used", "size_limit": _limit()}
    try:
        location.mkdir(0o700, exist_ok=True)
        location.chmod(0o700)
    except OSError as error:
        raise _unusable(location, error.strerror) from None
    try:
        # Not SQLite's write-ahead log, which a home folder on a network cannot hold.
        with diskcache.Cache(
            location, sqlite_journal_mode="truncate", sqlite_synchronous=0, **settings
        ) as entries:
            entries.cull(retry=True)
            yield ArrayCache(entries, kinds)
    except sqlite3.Error as error:
        raise _unusable(location, error) from None


def _limit() -> int:
    """In bytes."""
    text = os.environ.get("PROB_PSENN_CACHE_GB") or _USUAL_GIGABYTES
    try:
        return max(0, int(float(text) * 1e9))
    except (ValueError, OverflowError):
        raise InputError(f"PROB_PSENN_CACHE_GB must be a number, not {text!r}.") from None


def _unusable(location: object, cause: object) -> OSError:
    return OSError(
        f"Cannot use the cache {location}: {cause}. Delete it if it is damaged. {_MOVE_IT}"
    )


def _key(kind: str, content: bytes) -> bytes:
    return hashlib.sha256(f"{_VERSION} {kind}".encode() + content).digest()


def _seal(key: bytes, packed: bytes) -> bytes:
    return hashlib.sha256(key + packed).digest()
