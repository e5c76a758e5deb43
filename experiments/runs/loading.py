"""Opens a run: its model, its record and its dataset."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from experiments.runs import runtime, store
from prob_psenn_tf.data import Dataset, loading
from prob_psenn_tf.data.dataset import SPLITS
from prob_psenn_tf.data.request import NONE, Columns, Conventions
from prob_psenn_tf.models.loading import load, model_file

if TYPE_CHECKING:
    from prob_psenn_tf.models.classifier import Classifier


def load_model(checkpoint: str | Path) -> "Classifier":
    model_file(checkpoint)
    runtime.start()
    return load(run_folder_of(checkpoint))


def load_dataset_for(
    model: "Classifier",
    name: str,
    data_dir: str | None,
    columns: Columns,
    splits: tuple[str, ...] = SPLITS,
    conventions: Conventions = Conventions(),
) -> Dataset:
    """A dataset, read as a trained model takes it."""
    request = dataclasses.replace(
        model.kind.request(),
        splits=splits,
        columns=columns,
        conventions=conventions,
        known_classes=tuple(model.class_names),
    )
    return loading.load(name, data_dir, request)


def run_folder_of(checkpoint: str | Path) -> Path:
    """The folder of a model that lies in its finished run, and otherwise the checkpoint itself."""
    path = Path(checkpoint).expanduser()
    in_its_run = path.name == store.MODEL and path.with_name(store.RECORD).exists()
    return path.parent if in_its_run else path


def record_of(checkpoint: str | Path) -> store.Record | None:
    folder = run_folder_of(checkpoint)
    return store.read_record(folder) if folder.is_dir() else None


def dataset_of(stored: Mapping[str, Any], folder: Path) -> str:
    """The name of the dataset in a run's recipe, or a path to it that holds from anywhere."""
    name = stored["config"]["dataset"]
    if loading.path_of(name) is None:
        return str(name)
    places = [stored.get("dataset_path", name), name]
    places += [above / name for above in folder.resolve().parents]
    return next((str(place) for place in places if Path(place).expanduser().exists()), name)


def regions_of(record: store.Record) -> str | None:
    """Where a run's regions are. None are used if they are no longer there."""
    if (source := record.config.regions) in (None, NONE):
        return source
    places = [record.content.get("regions_path", source), source]
    return next((str(x) for x in places if Path(x).expanduser().exists()), NONE)
