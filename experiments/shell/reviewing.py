"""What `review` and `evaluate` share: the images of a run's dataset, and the page on them."""

import contextlib
import dataclasses
import itertools
import os
import re
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from absl import flags

from experiments.runs import environment, heartbeat, loading, report, store
from experiments.shell import flags as shared_flags
from prob_psenn_tf import files, notices
from prob_psenn_tf.data import Dataset, Split, corrections
from prob_psenn_tf.data.dataset import Mark, joined
from prob_psenn_tf.data.loading import name_of
from prob_psenn_tf.data.request import UNSPLIT, Conventions
from prob_psenn_tf.data.sources import on_disk, tfds
from prob_psenn_tf.decisions.calibration_set import UNKNOWN
from prob_psenn_tf.decisions.promise import Promise
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.fitted.seen import Seen
from prob_psenn_tf.text import some_of

if TYPE_CHECKING:
    from prob_psenn_tf.models.classifier import Classifier
    from prob_psenn_tf.review.findings import Collection, Findings
    from prob_psenn_tf.review.rounds import NextRound

FLAGS = flags.FLAGS

_HEAT_MAPS, _HEAT_MAPS_OF_PHOTOS = 200, 12


def define_flags(output: str | None) -> None:
    shared_flags.define_reading()
    shared_flags.define_promise()
    shared_flags.define_dataset("A name or a path. Default: the one the run trained on.")
    flags.DEFINE_string("output", output, "The page.")
    flags.DEFINE_integer(
        "heat_maps",
        None,
        f"How many to draw, for a model without parts. Default: {_HEAT_MAPS}, or "
        f"{_HEAT_MAPS_OF_PHOTOS} with a backbone.",
        lower_bound=0,
    )


def output() -> Path:
    path = Path(FLAGS.output).expanduser()
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--output must end in .html, not {path.name!r}.")
    shared_flags.check_outside_datasets(path)
    files.check(path)
    return path


def dataset_name(record: store.Record | None) -> str:
    if not (
        name := FLAGS.dataset or (record and loading.dataset_of(record.content, record.folder))
    ):
        raise InputError("This model has no record of its dataset. Pass --dataset.")
    return name


def is_own(record: store.Record | None, name: str) -> bool:
    """Whether `name` is where the run's dataset was."""
    places = record and (loading.dataset_of(record.content, record.folder), record.config.dataset)
    return _resolved(name) in map(_resolved, places or ())


def unsplit_dataset(model: "Classifier", record: store.Record | None, name: str) -> Dataset:
    """With every image in the test split."""
    columns = shared_flags.columns(record, name)
    data_dir = shared_flags.data_dir(record.content if record else None, name)
    return loading.load_dataset_for(model, name, data_dir, columns, UNSPLIT)


def split_as_in_training(model: "Classifier", record: store.Record | None, name: str) -> Dataset:
    """With the run's own splits and corrections, if `name` is its dataset or a copy of that."""
    conventions = record.conventions if record else Conventions()
    columns = shared_flags.columns(record, name)
    data_dir = shared_flags.data_dir(record.content if record else None, name)
    data = loading.load_dataset_for(model, name, data_dir, columns, conventions=conventions)
    if not record:
        return data
    own = data
    if list(data.class_names) == list(model.class_names) and "corrections" in record.content:
        own = corrections.apply(data, [Mark(*mark) for mark in record.content["corrections"]])
    if _fingerprint(own, record) == record.fingerprint:
        return own
    if not is_own(record, name):
        return data
    if not model.reference.fitted.seen or conventions.split_by != "groups":
        raise InputError(
            f"{name} has changed since training, and this model does not know which images it saw. "
            "Train again, or pass a folder of new images as `dataset`, with `split=all`."
        )
    return own


def _fingerprint(data: Dataset, record: store.Record) -> str:
    """As training would have taken it, with the run's regions."""
    config = dataclasses.replace(record.config, regions=loading.regions_of(record))
    with notices.muted(), contextlib.suppress(InputError):
        data = config.with_regions(data, record.conventions)
    return data.fingerprint()


def with_normal_first(model: "Classifier", data: Dataset) -> Dataset:
    """For a model of one class: the class that it knows, by --normal, its name or its examples."""
    if FLAGS.normal or data.class_names[0] == model.class_names[0]:
        return data
    every, seen = joined(data.splits.values()), model.reference.fitted.seen
    known = np.unique(every.labels[seen.among(every)] if seen else [])
    if model.class_names[0] in data.class_names:
        known = np.array([data.class_names.index(model.class_names[0])])
    if len(known) != 1:
        raise InputError(
            f"None of its classes is called {model.class_names[0]!r}. Say which is normal with "
            f"`normal`: one of {some_of(data.class_names)}."
        )
    order = np.argsort(np.arange(len(data.class_names)) != known[0], kind="stable")
    train, validation, test = (
        dataclasses.replace(split, labels=np.argsort(order)[split.labels])
        for split in data.splits.values()
    )
    names = tuple(data.class_names[label] for label in order)
    return dataclasses.replace(
        data, class_names=names, train=train, validation=validation, test=test
    )


def new_examples(model: "Classifier", split: Split) -> np.ndarray:
    """Marks those that the model has not seen, as far as it can tell."""
    fitted = model.reference.fitted
    if Seen in fitted.left_out:
        print(
            "A model's file does not say which examples it trained on, so any that are among "
            "these flatter its figures. With its run folder as --checkpoint, they are left out."
        )
    is_new = ~fitted.seen.among(split) if fitted.seen else np.ones(len(split), bool)
    if not is_new.any():
        raise InputError(
            "The model has seen all of these images, or their groups. Give it new ones."
        )
    return is_new


def model_labels(model: "Classifier", data: Dataset) -> np.ndarray:
    """The model's index for each of the dataset's classes, or `UNKNOWN`."""
    known = list(model.class_names)
    is_nameless = known == [str(label) for label in range(len(data.class_names))]
    if is_nameless and not set(data.class_names) & set(known):
        known, model.class_names = list(data.class_names), data.class_names
    return np.array([known.index(name) if name in known else UNKNOWN for name in data.class_names])


def collection(model: "Classifier", data: Dataset, wanted: dict[str, Split]) -> "Collection":
    """The `wanted` splits of `data`, labelled as the model labels classes of those names."""
    from prob_psenn_tf.review.findings import Collection

    if model.num_classes == 1:
        wanted, label_of = _by_kind(data, wanted), np.zeros(len(data.class_names), int)
    else:
        label_of = model_labels(model, data)
    for label in np.concatenate([split.labels for split in wanted.values()]):
        if label_of[label] == UNKNOWN:
            raise InputError(
                f"The model has no class {data.class_names[label]!r}. Use `evaluate`, or name "
                "the images as arguments."
            )
    chosen = wanted.values()
    every = joined(split.take(np.argsort(split.ids, kind="stable")) for split in chosen)
    splits = np.repeat(list(wanted), list(map(len, chosen)))
    names = list(map(str, every.ids))
    if not len(data.train) and model.num_classes > 1:
        splits = _own_splits(data, names)
    labels = label_of[every.labels]
    kinds = np.array(data.class_names)[every.labels] if model.num_classes == 1 else None
    return Collection(every.images, names, splits, labels, every.groups, every.keys, kinds)


def _by_kind(data: Dataset, wanted: dict[str, Split]) -> dict[str, Split]:
    """For a model of one class, each of the other classes is shown as a split of its own."""
    return {
        f"{name}: {data.class_names[label]}" if label else name: split.take(split.labels == label)
        for name, split in wanted.items()
        for label in np.unique(split.labels)
    }


def write_page(
    found: "Findings", about: str, record: store.Record | None, data: Dataset | None
) -> None:
    from prob_psenn_tf.review import page, rounds

    heartbeat.doing("writing the page")
    model, maps = found.model, FLAGS.heat_maps
    name = type(model).__name__.replace("PartPSENN", "ProbPSENN with parts")
    name = name.replace("OneClass", "A model of what is normal,")
    subject = page.About(
        title=f"{name} on {about}",
        command=environment.command(record.config, _without_folders) if record else None,
        next_round=_next_round(record) if record else rounds.NextRound(),
        history=record.content["history"] if record else {},
        corrections=list(rounds.earlier_marks(data)) if data else [],
        report=report.for_a_page(model.reference.fitted.calibration, model.class_names),
    )
    if maps is None:
        maps = _HEAT_MAPS if model.kind.is_drawn else _HEAT_MAPS_OF_PHOTOS
    text = page.render(found, subject, maps, Promise(**shared_flags.promise()))
    files.write_text(Path(FLAGS.output).expanduser(), text)


def _next_round(record: store.Record) -> "NextRound":
    """Its names are numbered past this run's own, and past any that are taken."""
    from prob_psenn_tf.review.rounds import NextRound

    own = re.fullmatch(r"corrected_run_(\d+)", record.folder.resolve().name)
    numbers = itertools.count(int(own[1]) + 1 if own else 1)
    number = next(n for n in numbers if not Path(f"corrected_run_{n}").exists())
    file, folder = f"corrections_{number}.csv", f"corrected_run_{number}"
    again = environment.command(
        dataclasses.replace(record.config, corrections=file), _without_folders
    )
    review = f"prob-psenn review --checkpoint={folder} --output=review_{number}.html"
    return NextRound(file, f"{again} --workdir={folder}", review)


def short(name: str) -> str:
    """A dataset's name without the folders above it, which a mailed page need not show."""
    return name if name.startswith(tfds.PREFIX) else _resolved(name).name


def _without_folders(path: str) -> str:
    is_absolute = os.path.isabs(os.path.expanduser(path))
    return name_of(Path(short(path))) if is_absolute else path


def _resolved(name: str) -> Path:
    return Path(os.path.expanduser(name)).resolve()


def _own_splits(data: Dataset, names: list[str]) -> np.ndarray:
    """For data that were loaded unsplit: the split folder that each file is in, or else "all"."""
    homes = on_disk.own_splits(data.root) if data.root else {}
    return np.array([homes.get(name, "all") for name in names])
