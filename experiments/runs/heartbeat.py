"""Says what a binary is doing whenever it has been silent for a few seconds."""

import contextlib
import os
import sys
import threading
import time
from collections.abc import Iterator
from typing import Any

from prob_psenn_tf import progress

PATIENCE_SECONDS = 4.0

_doing = "working"


def doing(what: str) -> None:
    global _doing
    _doing = what


class _Watched:
    """A stream that remembers when it was last written to."""

    def __init__(self, stream: Any) -> None:
        self.stream, self.written, self.mid_line = stream, time.monotonic(), False

    def write(self, text: str) -> int:
        self.written, self.mid_line = time.monotonic(), not text.endswith("\n")
        return self.stream.write(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)


@contextlib.contextmanager
def beating() -> Iterator[None]:
    watched: Any = _Watched(sys.stderr)
    stop, started = threading.Event(), time.monotonic()

    def beat() -> None:
        # A copy, since the original is muted while TensorFlow starts.
        with open(descriptor, "w", buffering=1) as stderr:
            while not stop.wait(0.5):
                if time.monotonic() - watched.written > PATIENCE_SECONDS and not progress.redraw():
                    line = f"... {_doing} ({time.monotonic() - started:.0f} s)"
                    print("\n" * watched.mid_line + line, file=stderr)
                    watched.written, watched.mid_line = time.monotonic(), False

    descriptor, thread = os.dup(2), threading.Thread(target=beat, daemon=True)
    thread.start()
    try:
        with contextlib.redirect_stderr(watched):
            yield
    finally:
        stop.set()
        thread.join()
