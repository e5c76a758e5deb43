"""Arrays computed from files, kept on disk under the files' content."""

import contextlib
import functools
import hashlib
import io
import os
import sqlite3
import zlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np

_VERSION = 2
"""Raise this when a file would be read as other pixels."""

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
    return _digest(path.absolute(), status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@functools.cache
def _digest(path: Path, *signs_of_change: int) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


@contextlib.contextmanager
def opened(*kinds: str) -> Iterator[Callable[..., list[np.ndarray]]]:
    """Yields `kept(paths, compute, batch_size, advance, taken)`, to get an array for each file.

    The first of `kinds` names `compute`, with all that its results depend on, and a row of any
    other will do as well. `compute` is given only files whose row the cache lacks, or has damaged.
    Each batch is saved at once, so an interruption loses one. Only what is `taken` stays in memory.
    A result of `None` is not saved.
    """
    location = folder() / f"v{_VERSION}.sqlite"
    try:
        with contextlib.closing(sqlite3.connect(location, timeout=120)) as database:
            database.execute("PRAGMA synchronous = OFF")
            database.execute("CREATE TABLE IF NOT EXISTS arrays (key BLOB PRIMARY KEY, npy, seal)")
            yield functools.partial(_fill, database, kinds)
    except sqlite3.Error as error:
        raise OSError(
            f"Cannot use the cache {location}: {error}. Delete it if it is damaged. {_MOVE_IT}"
        ) from None


def _fill(
    database: sqlite3.Connection,
    kinds: Sequence[str],
    paths: Sequence[Path],
    compute: Callable[[Sequence[Path]], Sequence[np.ndarray]],
    batch_size: int,
    advance: Callable[[int], object] = lambda count: None,
    taken: Callable[[np.ndarray], np.ndarray] = lambda array: array,
) -> list[np.ndarray]:
    keys: list[bytes] = []
    found: dict[bytes, np.ndarray] = {}
    waiting: dict[bytes, Path] = {}
    for count, path in enumerate(paths, 1):
        own = [hashlib.sha256(kind.encode() + digest(path)).digest() for kind in kinds]
        keys.append(key := own[0])
        if (array := _read(database, own)) is not None:
            found[key] = taken(array)
        else:
            waiting[key] = path
        if waiting and (len(waiting) == batch_size or count == len(paths)):
            new = dict(zip(waiting, compute(list(waiting.values())), strict=True))
            with database:
                rows = (_row(key, array) for key, array in new.items() if array is not None)
                database.executemany("REPLACE INTO arrays VALUES (?, ?, ?)", rows)
            found |= {key: taken(array) for key, array in new.items()}
            waiting.clear()
        advance(1)
    return [found[key] for key in keys]


def _read(database: sqlite3.Connection, keys: Sequence[bytes]) -> np.ndarray | None:
    for key in keys:
        row = database.execute("SELECT npy, seal FROM arrays WHERE key = ?", [key]).fetchone()
        if row and isinstance(row[0], bytes) and _seal(key, row[0]) == row[1]:
            return np.load(io.BytesIO(zlib.decompress(row[0])))
    return None


def _row(key: bytes, array: np.ndarray) -> tuple[bytes, bytes, bytes]:
    np.save(buffer := io.BytesIO(), array)
    packer = zlib.compressobj(strategy=zlib.Z_HUFFMAN_ONLY)  # Features repeat no strings.
    npy = packer.compress(buffer.getvalue()) + packer.flush()
    return key, npy, _seal(key, npy)


def _seal(key: bytes, npy: bytes) -> bytes:
    return hashlib.sha256(key + npy).digest()
