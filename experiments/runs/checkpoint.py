"""Everything that an interrupted run needs to carry on as if nothing had happened."""

import dataclasses
import json
import sys
import zipfile

import keras
import numpy as np

from experiments.runs import files, store


@dataclasses.dataclass(frozen=True)
class Progress:
    epochs: int = 0
    seconds: float = 0.0
    history: dict[str, list[float]] = dataclasses.field(default_factory=dict)
    best_weights: tuple[np.ndarray, ...] = ()

    def after_epoch(self, logs: dict[str, float], seconds: float) -> "Progress":
        history = {name: [*self.history.get(name, []), round(v, 6)] for name, v in logs.items()}
        return Progress(self.epochs + 1, self.seconds + seconds, history, self.best_weights)


def save(run: store.Run, model: keras.Model, progress: Progress) -> None:
    with files.atomic(run.folder / store.CHECKPOINT) as temporary:
        np.savez(
            temporary,
            *(variable.numpy() for variable in _state(model)),
            **{f"best_{index}": weight for index, weight in enumerate(progress.best_weights)},
            format_version=store.FORMAT_VERSION,
            identity=run.identity,
            epochs=progress.epochs,
            seconds=progress.seconds,
            history=json.dumps(progress.history),
        )


def restore(run: store.Run, model: keras.Model) -> Progress:
    """Loads the run's checkpoint into `model`, if it has one."""
    path = run.folder / store.CHECKPOINT
    if not path.exists():
        return Progress()
    try:
        with path.open("rb") as file:
            saved = dict(np.load(file))
    except (ValueError, EOFError, zipfile.BadZipFile) as error:
        print(f"{path} is damaged ({error}), so the run starts again.", file=sys.stderr)
        return Progress()
    if saved["identity"] != run.identity:
        raise ValueError(f"{path} belongs to another run. Remove it.")
    for index, variable in enumerate(_state(model)):
        variable.assign(saved[f"arr_{index}"])
    history = json.loads(str(saved["history"]))
    best = tuple(weight for name, weight in saved.items() if name.startswith("best_"))
    return Progress(int(saved["epochs"]), float(saved["seconds"]), history, best)


def _state(model: keras.Model) -> list[keras.Variable]:
    """Unlike a weights file, `model.variables` includes the state of the random generators."""
    return [*model.variables, *model.optimizer.variables]
