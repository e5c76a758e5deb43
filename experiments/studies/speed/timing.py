"""Times things side by side, and words the outcome."""

import time
from collections.abc import Callable


def seconds(*works: Callable[[], object], rounds: int = 1) -> list[float]:
    """The best time of each, since other load only adds to it. They take turns."""
    times: list[list[float]] = [[] for _ in works]
    for _ in range(rounds):
        for own, work in zip(times, works, strict=True):
            started = time.perf_counter()
            work()
            own.append(time.perf_counter() - started)
    return [min(own) for own in times]


def line(work: str, ours: str, baseline: str, result: str) -> dict[str, str]:
    """One line of the benchmark's table."""
    return {"work": work, "ours": ours, "baseline": baseline, "result": result}
