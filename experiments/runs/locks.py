"""Locks on files, which the system releases when their holder dies."""

import errno
from pathlib import Path
from typing import Any

import filelock


class _Lock(filelock.FileLock):
    def acquire(self, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().acquire(*args, **kwargs)
        except OSError as error:
            if error.errno not in (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP):
                raise
            raise OSError(
                f"The file system of {Path(self.lock_file).parent} has no flock. Work in a folder "
                "on another, or have it mounted with the flock option."
            ) from None


def on(path: Path) -> filelock.BaseFileLock:
    """Never a soft lock, which a killed process would leave locked."""
    return _Lock(path, fallback_to_soft=False)
