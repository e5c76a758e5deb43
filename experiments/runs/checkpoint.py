"""Everything that an interrupted run needs to carry on as if nothing had happened."""

import sys
import time
from typing import Any

import keras
import numpy as np

from experiments.runs import heartbeat, store
from prob_psenn_tf.training.callbacks import KeepBest


class Checkpoint(keras.callbacks.Callback):
    """Saves a run after each epoch, and says how the epoch went."""

    def __init__(self, run: store.Run) -> None:
        super().__init__()
        self.run, self.path, self.seconds = run, run.folder / store.CHECKPOINT, 0.0
        self.history: dict[str, list[float]] = {}

    def restore(self, model: keras.Model, best: KeepBest) -> int:
        """Loads the run's checkpoint, if it has one, and returns the epochs done."""
        self.best = best
        if not (self.run.is_unfinished() and store.epochs_done(self.run.folder)):
            return 0
        with self.path.open("rb") as file:
            saved = dict(np.load(file))
        for index, variable in enumerate(_state(model)):
            variable.assign(saved[f"arr_{index}"])
        self.seconds = float(saved["seconds"])
        self.history = store.read_checkpoint(self.run.folder)["history"]
        best.weights = [weight for name, weight in saved.items() if name.startswith("best_")]
        best.accuracy = max(self.history["val_accuracy"])
        print(f"Resuming after epoch {saved['epochs']}.", file=sys.stderr)
        return int(saved["epochs"])

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        self.epoch, self.started = epoch, time.monotonic()
        self.on_train_batch_end(-1)

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        heartbeat.doing(f"epoch {self.epoch + 1}, step {batch + 1} of {self.params['steps']}")

    def on_train_end(self, logs: Any = None) -> None:
        heartbeat.doing("fitting what the explanations need")

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        seconds, done, total = time.monotonic() - self.started, epoch + 1, self.run.config.epochs
        self.seconds += seconds
        for name, value in logs.items():
            self.history.setdefault(name, []).append(round(value, 6))
        self.save(done)
        shown = (name for name in logs if name == "val_accuracy" or not name.startswith("val_"))
        values = "  ".join(f"{name} {logs[name]:.4g}" for name in shown)
        line = f"Epoch {done}/{total}  {values}  ({seconds * (total - done) / 60:.1f} min left)"
        print(line, file=sys.stderr, flush=True)

    def save(self, epochs: int) -> None:
        state = {f"arr_{index}": x.numpy() for index, x in enumerate(_state(self.model))}
        best = {f"best_{index}": weight for index, weight in enumerate(self.best.weights)}
        store.write_checkpoint(
            self.run, epochs, self.history, seconds=self.seconds, **state, **best
        )


def _state(model: keras.Model) -> list[keras.Variable]:
    """Unlike a weights file, `model.variables` includes the state of the random generators."""
    return [*model.variables, *model.optimizer.variables]
