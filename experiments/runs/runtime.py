"""Starts TensorFlow quietly, with the settings that make these small models fast on a CPU."""

import contextlib
import ctypes
import gc
import os
import platform
import signal
import sys
from collections.abc import Iterator

import threadpoolctl

from prob_psenn_tf import machine

_M_TRIM_THRESHOLD, _M_TOP_PAD, _M_MMAP_THRESHOLD = -1, -2, -3  # From glibc's malloc.h.

_started = False


def start(threads: int = 0) -> None:
    """Call before TensorFlow computes. The first call's `threads` hold; 0 is one per core."""
    global _started
    if _started:
        return
    _started = True
    threads = threads or machine.cores()  # TensorFlow would count the host's, whatever the quota.
    os.environ["OMP_NUM_THREADS"] = str(threads)
    threadpoolctl.threadpool_limits(threads)  # For NumPy, which has read that already.
    with quiet_start():
        import tensorflow as tf

    tf.config.experimental.enable_tensor_float_32_execution(False)  # It would blur the distances.
    tf.get_logger().setLevel("ERROR")
    with contextlib.suppress(RuntimeError):  # An imported module has computed already.
        tf.config.threading.set_intra_op_parallelism_threads(threads)
        tf.config.threading.set_inter_op_parallelism_threads(threads)


@contextlib.contextmanager
def quiet_start() -> Iterator[None]:
    """For code that may be the first to import TensorFlow."""
    if "tensorflow" in sys.modules:
        yield
        return
    _prepare()
    # Ctrl-C inside the import would come out as one of its own errors, so it ends the process.
    usual = signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        with _uncollected(), without_stderr():  # oneDNN announces itself whatever the log level.
            yield
    finally:
        signal.signal(signal.SIGINT, usual)


def _prepare() -> None:
    """Sets what TensorFlow reads as it is imported."""
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
    os.environ["KERAS_BACKEND"] = "tensorflow"
    if platform.machine() == "x86_64":
        os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
    _keep_freed_memory()


def _keep_freed_memory() -> None:
    """Stops glibc from returning each step's tensors to the system, to fault them in again."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, 32 * 2**20)
        libc.mallopt(_M_TRIM_THRESHOLD, 2**30)
        libc.mallopt(_M_TOP_PAD, 2**27)


@contextlib.contextmanager
def _uncollected() -> Iterator[None]:
    """Spares the garbage collector from walking, now or later, objects that last until exit."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


@contextlib.contextmanager
def without_stderr() -> Iterator[None]:
    with open(os.dup(2), "wb") as original, open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(original.fileno(), 2)
