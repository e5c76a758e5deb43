"""Arrays computed from files, kept on disk under the files' content."""

import contextlib
import functools
import hashlib
import io
import os
import sqlite3
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from prob_psenn_tf import progress

_VERSION = 1
"""Raise this when a file would be read as other pixels."""


def location() -> Path:
    usual = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "prob_psenn")
    return (
        Path(os.environ.get("PROB_PSENN_CACHE_DIR") or usual).expanduser() / f"v{_VERSION}.sqlite"
    )


def digest(path: Path) -> bytes:
    """Of a file's content. A process reads it once, unless the file changes."""
    status = path.stat()
    return _digest(path.absolute(), status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@functools.cache
def _digest(path: Path, *signs_of_change: int) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def computed(
    kind: str,
    paths: Sequence[Path],
    compute: Callable[[Sequence[Path]], Sequence[np.ndarray]],
    what: str,
    batch_size: int,
) -> list[np.ndarray]:
    """Returns an array for each file. Each batch is saved at once, so an interruption loses one.

    Args:
        kind: Names `compute`, with all that its results depend on.
        paths: The files.
        compute: Is given only files whose content the cache lacks.
        what: For the progress bar.
        batch_size: The most files that `compute` is given.
    """
    location().parent.mkdir(parents=True, exist_ok=True)
    try:
        with contextlib.closing(sqlite3.connect(location(), timeout=120)) as database:
            database.execute("PRAGMA synchronous = OFF")
            database.execute("CREATE TABLE IF NOT EXISTS arrays (key BLOB PRIMARY KEY, npy BLOB)")
            with progress.bar(len(paths), what) as bar:
                return _fill(database, kind, paths, compute, batch_size, bar.update)
    except sqlite3.Error as error:
        raise OSError(
            f"Cannot use the cache {location()}: {error}. Delete it, or set PROB_PSENN_CACHE_DIR."
        ) from None


def _fill(
    database: sqlite3.Connection,
    kind: str,
    paths: Sequence[Path],
    compute: Callable[[Sequence[Path]], Sequence[np.ndarray]],
    batch_size: int,
    advance: Callable[[int], object],
) -> list[np.ndarray]:
    keys: list[bytes] = []
    found: dict[bytes, np.ndarray] = {}
    waiting: dict[bytes, Path] = {}
    for count, path in enumerate(paths, 1):
        keys.append(key := hashlib.sha256(kind.encode() + digest(path)).digest())
        if row := database.execute("SELECT npy FROM arrays WHERE key = ?", [key]).fetchone():
            found[key] = np.load(io.BytesIO(row[0]))
        else:
            waiting[key] = path
        if waiting and (len(waiting) == batch_size or count == len(paths)):
            new = dict(zip(waiting, compute(list(waiting.values())), strict=True))
            with database:
                rows = ((key, _npy(array)) for key, array in new.items())
                database.executemany("REPLACE INTO arrays VALUES (?, ?)", rows)
            found |= new
            waiting.clear()
        advance(1)
    return [found[key] for key in keys]


def _npy(array: np.ndarray) -> bytes:
    np.save(buffer := io.BytesIO(), array)
    return buffer.getvalue()
