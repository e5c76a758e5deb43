"""Progress bars for slow loops. They show only inside `shown()`, and only after two seconds."""

import contextlib
import contextvars
import sys
from collections.abc import Iterator
from typing import Any

from tqdm import tqdm

_SHOWN = contextvars.ContextVar("shown", default=False)
_OPEN: list[tqdm] = []


@contextlib.contextmanager
def shown(on: bool = True) -> Iterator[None]:
    token = _SHOWN.set(on or _SHOWN.get())
    try:
        yield
    finally:
        _SHOWN.reset(token)


@contextlib.contextmanager
def bar(total: int, what: str, unit: str = "image") -> Iterator[tqdm]:
    """Yields something with `update(n)`. In a log, it writes every few seconds."""
    interval = 0.2 if sys.stderr.isatty() else 3
    timing: dict[str, Any] = {"delay": 2, "mininterval": interval, "miniters": 0}
    with tqdm(None, what, total, unit=unit, disable=not _SHOWN.get(), **timing) as opened:
        _OPEN.append(opened)
        try:
            yield opened
        finally:
            _OPEN[:] = [other for other in _OPEN if other is not opened]


def redraw() -> bool:
    """Shows the innermost bar again, with the time that has passed. False if none is shown."""
    for opened in [one for one in _OPEN if not one.disable][-1:]:
        opened.update(0)
        return True
    return False
