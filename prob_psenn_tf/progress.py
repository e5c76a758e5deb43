"""Progress bars for slow loops. They show only inside `shown()`, and only after two seconds."""

import contextlib
import contextvars
import sys
from collections.abc import Iterator

from tqdm import tqdm

_SHOWN = contextvars.ContextVar("shown", default=False)


@contextlib.contextmanager
def shown(on: bool = True) -> Iterator[None]:
    token = _SHOWN.set(on or _SHOWN.get())
    try:
        yield
    finally:
        _SHOWN.reset(token)


def bar(total: int, what: str, unit: str = "image") -> tqdm:
    """A context manager with `update(n)`. In a log, it writes every few seconds."""
    interval = 0.2 if sys.stderr.isatty() else 3
    hidden = not _SHOWN.get()
    return tqdm(
        None, what, total, unit=unit, delay=2, mininterval=interval, miniters=1, disable=hidden
    )
