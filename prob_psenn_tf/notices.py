"""Our warnings, which can be muted for one thread. `warnings.catch_warnings` mutes them all."""

import contextlib
import contextvars
import itertools
import sys
import traceback
import warnings
from collections.abc import Iterator

_INSIDE = ("prob_psenn_tf", "baselines", "keras")
_MUTED = contextvars.ContextVar("muted", default=False)


def warn(message: str) -> None:
    """Warns at the user's own line, since Python shows a warning only once for each line."""
    if _MUTED.get():
        return
    packages = (
        frame.f_globals.get("__package__") or ""
        for frame, _ in traceback.walk_stack(sys._getframe(1))
    )
    ours = itertools.takewhile(lambda name: name.partition(".")[0] in _INSIDE, packages)
    warnings.warn(message, stacklevel=2 + len(list(ours)))


@contextlib.contextmanager
def muted() -> Iterator[None]:
    token = _MUTED.set(True)
    try:
        yield
    finally:
        _MUTED.reset(token)
