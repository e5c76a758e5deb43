"""Arrays that may be too many for memory, kept in a temporary file while they are needed."""

import contextlib
import tempfile
import threading
import weakref
from typing import IO

import numpy as np

_IN_MEMORY = 2**29
"""Bytes. Only the arrays that come after so many go to the disk."""


class Spool:
    def __init__(self) -> None:
        self.file = tempfile.SpooledTemporaryFile(1)  # noqa: SIM115
        self.lock, self.size = threading.Lock(), 0
        self.places: list[np.ndarray | tuple[int, int, np.dtype, tuple[int, ...]]] = []
        weakref.finalize(self, _close, self.file)

    def put(self, array: np.ndarray) -> int:
        """Returns the number by which to `get` it."""
        with self.lock:
            self.size += array.nbytes
            if self.size <= _IN_MEMORY:
                self.places.append(np.frombuffer(array.tobytes(), array.dtype).reshape(array.shape))
                return len(self.places) - 1
            self.places.append((self.file.seek(0, 2), array.nbytes, array.dtype, array.shape))
            try:
                self.file.write(array.tobytes())
                self.file.flush()
            except OSError as error:
                raise OSError(
                    f"Cannot write in the temporary folder {tempfile.gettempdir()}: "
                    f"{error.strerror}. Make room there, or set TMPDIR to another folder."
                ) from None
            return len(self.places) - 1

    def get(self, number: int) -> np.ndarray:
        """The array cannot be written to."""
        if isinstance(place := self.places[number], np.ndarray):
            return place
        start, size, dtype, shape = place
        with self.lock:
            self.file.seek(start)
            return np.frombuffer(self.file.read(size), dtype).reshape(shape)


def _close(file: IO[bytes]) -> None:
    with contextlib.suppress(OSError):  # It tries once more to write what did not fit.
        file.close()
