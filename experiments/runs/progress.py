"""Shows how far a sweep has come: a bar on a terminal, a line now and then in a log."""

import sys
import time
from collections.abc import Sequence

from tqdm import tqdm

from experiments.runs import store

_SECONDS_BETWEEN_COUNTS, _SECONDS_BETWEEN_LINES = 2, 60


class Progress:
    """Counts epochs, from the checkpoints, so it also sees runs that others are training."""

    def __init__(self, runs: Sequence[store.Run]) -> None:
        self.runs, self.unfinished = runs, set(runs)
        self.total = sum(run.config.epochs for run in runs)
        self.at_start = self._epochs_done()
        self.started = self.counted = self.spoke = time.monotonic()
        self.bar = tqdm(total=self.total, bar_format="{bar:20} {desc}", disable=None, leave=False)

    def tick(self) -> None:
        now = time.monotonic()
        if self.bar.disable and now - self.spoke > _SECONDS_BETWEEN_LINES:
            self.say(self._status())
        elif not self.bar.disable and now - self.counted > _SECONDS_BETWEEN_COUNTS:
            self.counted, self.bar.n = now, self._epochs_done()
            self.bar.set_description_str(self._status())

    def ended(self, run: store.Run, outcome: str) -> None:
        self.unfinished.remove(run)
        self.say(f"[{self._status()}] {run.folder.name}: {outcome}")

    def say(self, line: str) -> None:
        self.spoke = time.monotonic()
        tqdm.write(line, file=sys.stderr)

    def close(self) -> None:
        self.bar.close()

    def _epochs_done(self) -> int:
        def left(run: store.Run) -> int:
            finished = (run.folder / store.RECORD).exists()
            return 0 if finished else run.config.epochs - store.epochs_done(run.folder)

        return self.total - sum(map(left, self.unfinished))

    def _status(self) -> str:
        done = self._epochs_done()
        status = f"{len(self.runs) - len(self.unfinished)}/{len(self.runs)} runs"
        if done <= self.at_start:
            return status
        seconds = (time.monotonic() - self.started) / (done - self.at_start) * (self.total - done)
        return f"{status}, {tqdm.format_interval(seconds)} left"
