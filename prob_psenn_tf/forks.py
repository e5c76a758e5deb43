"""Refuses to compute in a forked process, where TensorFlow would wait for threads that are gone."""

import os

from prob_psenn_tf.errors import InputError

_first_process: int | None = None


def check() -> None:
    """Call before running a graph."""
    global _first_process
    _first_process = _first_process or os.getpid()
    if _first_process != os.getpid():
        raise InputError(
            "TensorFlow cannot run in a process that was forked after it had started. Use threads, "
            'or start the workers with multiprocessing.get_context("spawn").'
        )
