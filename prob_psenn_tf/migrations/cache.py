"""The feature caches of formats 1 and 2, which every user of the machine could read."""

import contextlib
from pathlib import Path

_SCHEMA = b"CREATE TABLE arrays (key BLOB PRIMARY KEY, npy"


def remove_readable(folder: Path) -> None:
    """They hold small copies of photographs, and nothing reads them any more."""
    for path in folder.glob("v[12].sqlite"):
        with contextlib.suppress(OSError), path.open("rb") as file:
            if _SCHEMA in file.read(4096):
                path.unlink()
