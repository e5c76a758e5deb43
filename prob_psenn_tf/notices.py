"""Our warnings, which can be muted for one thread. `warnings.catch_warnings` mutes them all."""

import contextlib
import contextvars
import warnings
from collections.abc import Iterator

_MUTED = contextvars.ContextVar("muted", default=False)


def warn(message: str, stacklevel: int = 1) -> None:
    """As `warnings.warn`, outside `muted()`."""
    if not _MUTED.get():
        warnings.warn(message, stacklevel=stacklevel + 1)


@contextlib.contextmanager
def muted() -> Iterator[None]:
    token = _MUTED.set(True)
    try:
        yield
    finally:
        _MUTED.reset(token)
