"""What the processor offers."""

import functools
import sys
from pathlib import Path


@functools.cache
def cores() -> int:
    """How many this process may use, by its affinity and by its container's quota."""
    import joblib  # Slow to import.

    return int(joblib.cpu_count())


def has_bfloat16() -> bool:
    return sys.platform == "linux" and "avx512_bf16" in Path("/proc/cpuinfo").read_text()
