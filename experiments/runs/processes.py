"""Trains runs on this machine, in one single-threaded process each."""

import collections
import os
import signal
import subprocess
import time
from collections.abc import Generator, Sequence

from experiments.runs import environment, store, worker
from prob_psenn_tf import machine

WORKERS_PER_GPU = 4
"""These models are too small for one of them to keep a GPU busy."""

Ended = list[tuple[store.Run, str | None]]
"""Runs that have just ended, each with the reason if it failed."""

Ticks = Generator[Ended, None, None]


def slots(workers: int | None, gpus: Sequence[str]) -> list[dict[str, str]]:
    """The environment variables of each worker. GPUs are dealt out in turn."""
    if not gpus:
        return [{} for _ in range(workers or machine.cores())]
    count = workers or min(machine.cores(), WORKERS_PER_GPU * len(gpus))
    return [
        {"CUDA_VISIBLE_DEVICES": gpus[index % len(gpus)], "TF_FORCE_GPU_ALLOW_GROWTH": "true"}
        for index in range(count)
    ]


def execute(runs: Sequence[store.Run], places: Sequence[dict[str, str]]) -> Ticks:
    """Trains the runs in order, yielding a few times a second. Closing it kills the workers."""
    waiting = collections.deque(runs)
    active: dict[int, tuple[store.Run, subprocess.Popen[bytes]]] = {}
    try:
        while waiting or active:
            ended: Ended = []
            for index, (run, process) in list(active.items()):
                if process.poll() is None:
                    continue
                del active[index]
                process.communicate()  # Closes the pipe.
                if process.returncode == worker.BUSY:
                    waiting.append(run)
                else:
                    ended.append((run, _failure(run, process.returncode)))
            for index in sorted(set(range(len(places))) - set(active)):
                if run_next := _next_free(waiting, ended):
                    try:
                        active[index] = run_next, _spawn(run_next, places[index])
                    except OSError as error:
                        ended.append((run_next, str(error)))
            yield ended
            time.sleep(0.2)
    finally:
        for _, process in active.values():
            process.kill()
            process.communicate()


def _next_free(waiting: collections.deque[store.Run], ended: Ended) -> store.Run | None:
    """Takes the first run that needs a worker, passing over those that another sweep has."""
    for run in list(waiting):
        if (run.folder / store.RECORD).exists():
            waiting.remove(run)
            ended.append((run, None))
        elif not run.is_locked():
            waiting.remove(run)
            return run
    return None


def _spawn(run: store.Run, variables: dict[str, str]) -> "subprocess.Popen[bytes]":
    path = os.pathsep.join(filter(None, [str(environment.ROOT), os.environ.get("PYTHONPATH")]))
    run.folder.mkdir(parents=True, exist_ok=True)
    with (run.folder / store.LOG).open("ab") as log:
        return subprocess.Popen(
            worker.command(run),
            env={**os.environ, **variables, "PYTHONPATH": path},
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
        )


def _failure(run: store.Run, status: int) -> str | None:
    if status == 0:
        return None
    log = run.folder / store.LOG
    if status < 0:
        return f"its worker died: {signal.strsignal(-status)}. Log: {log}"
    lines = log.read_text(errors="replace").splitlines() if log.is_file() else []
    return f"{lines[-1] if lines else f'exit status {status}'} Log: {log}"
