"""The process that trains one run of a sweep and exits, so that its memory goes with it."""

import json
import os
import sys
import threading
from pathlib import Path

import filelock

from experiments.runs import config, datasets, runtime, store

BUSY = 75
"""The exit status when another process is training the run."""


def work(run: store.Run, wait: bool) -> None:
    """Trains the run on one thread, unless it is finished by the time its lock is ours."""
    with run.lock().acquire(blocking=wait):
        if not (run.folder / store.RECORD).exists():
            runtime.start(threads=1)
            from experiments.runs import training

            training.train(run, datasets.load(run.config, run.data_dir))


def command(run: store.Run) -> list[str]:
    """The command line of a worker. It lives only while its standard input stays open."""
    description = json.dumps([run.config.as_dict(), run.fingerprint, str(run.folder), run.data_dir])
    return [sys.executable, "-P", "-m", __spec__.name, description]


def _exit_with_parent() -> None:
    while os.read(sys.stdin.fileno(), 1):  # The pipe closes however the sweep dies.
        pass
    os._exit(1)


if __name__ == "__main__":
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    settings, fingerprint, folder, data_dir = json.loads(sys.argv[1])
    try:
        work(store.Run(config.from_dict(settings), fingerprint, Path(folder), data_dir), wait=False)
    except filelock.Timeout:
        sys.exit(BUSY)
