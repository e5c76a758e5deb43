"""The process that trains one run of a sweep and exits, so that its memory goes with it."""

import dataclasses
import json
import os
import sys
import threading
from pathlib import Path

import filelock

from experiments.runs import devices, plugins, runtime, store
from prob_psenn_tf.training import config

BUSY = 75
"""The exit status when another process is training the run."""


def describe(run: store.Run) -> str:
    """All that another process needs to train `run`."""
    parts = run.config.as_dict(), run.fingerprint, str(run.folder), dataclasses.asdict(run.setup)
    return json.dumps([plugins.IMPORTED, *parts])


def work(description: str, wait: bool) -> None:
    """Trains the run on one thread, unless it is finished by the time its lock is ours."""
    imports, settings, fingerprint, folder, setup = json.loads(description)
    runtime.start(threads=1)
    setup = store.Setup(**setup)
    print(f"Training on {devices.select(setup.device, setup.tf32)}.", file=sys.stderr)
    for name, place in imports.items():
        plugins.load([name], place)
    run = store.Run(config.from_dict(settings), fingerprint, Path(folder), setup)
    with run.lock().acquire(blocking=wait):
        if not (run.folder / store.RECORD).exists():
            from experiments.runs import training

            training.train(run, run.config.load(run.setup.data_dir))


def command(run: store.Run) -> list[str]:
    """The command line of a worker. It lives only while its standard input stays open."""
    return [sys.executable, "-P", "-m", __spec__.name, describe(run)]


def _exit_with_parent() -> None:
    while os.read(sys.stdin.fileno(), 1):  # The pipe closes however the sweep dies.
        pass
    os._exit(1)


if __name__ == "__main__":
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    try:
        work(sys.argv[1], wait=False)
    except filelock.Timeout:
        sys.exit(BUSY)
