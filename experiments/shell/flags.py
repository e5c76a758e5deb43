"""Flags that several binaries share. Each `define_*` is called by the binaries that want it."""

import dataclasses
import typing
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from absl import flags

from experiments.runs import cluster, loading, store, sweeping
from prob_psenn_tf import files
from prob_psenn_tf.data.images import scale
from prob_psenn_tf.data.loading import fits, path_of
from prob_psenn_tf.data.request import Columns
from prob_psenn_tf.decisions.promise import Promise
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.training import config, presets

if typing.TYPE_CHECKING:
    from prob_psenn_tf.models.classifier import Classifier

FLAGS = flags.FLAGS


def fields() -> dict[str, "dataclasses.Field[Any]"]:
    """Those of every registered model's config."""
    return {f.name: f for model in config.MODELS.values() for f in dataclasses.fields(model)}


def define_data_dir() -> None:
    flags.DEFINE_string(
        "data_dir",
        None,
        "A folder of NAME/ folders of IDX files, or TFDS's. Default: $PROB_PSENN_DATA_DIR.",
    )


def define_checkpoint() -> None:
    flags.DEFINE_string(
        "checkpoint",
        None,
        "A run folder or a .keras file. To predict, an .onnx file too.",
        required=True,
    )


def define_reading() -> None:
    """The flags of the binaries that read files for a trained model."""
    define_checkpoint()
    flags.DEFINE_string("pixel_range", None, "LOW,HIGH: black and white. Default: as in training.")
    flags.DEFINE_boolean("ink", None, "Prepare a drawn or photographed mark like MNIST's digits.")


def model() -> "Classifier":
    """The model of --checkpoint, set to read as the flags say. It can keep the `promise`."""
    return as_asked(loading.load_model(FLAGS.checkpoint))


def as_asked(model: Any) -> Any:
    """A model or an ONNX export, set to read as the flags say."""
    ranges, ink = (
        model.kind.reading.ranges,
        model.kind.reading.ink if FLAGS.ink is None else FLAGS.ink,
    )
    if FLAGS.pixel_range:
        low, high = scale.parse(FLAGS.pixel_range)
        kinds = ["integer", "float", *(["8-bit"] if low >= 0 and high <= 255 else [])]
        ranges = tuple((kind, low, high) for kind in kinds)
    model.kind = dataclasses.replace(
        model.kind, reading=scale.Reading(ranges, ink, model.kind.reading.decoding)
    )
    model.policy(Promise(**promise()))
    return model


def define_dataset(about: str) -> None:
    """The flags of the binaries that read a dataset for a trained model."""
    flags.DEFINE_string("dataset", None, about)
    define_data_dir()
    for name in config.COLUMNS:
        flags.DEFINE_string(name, None, fields()[name].metadata["about"])


def columns(record: store.Record | None, name: str) -> Columns:
    """As the flags give them, or else as the run had them if `name` is of the same sort."""
    chosen = {flag: parse(flag, text) for flag in config.COLUMNS if (text := FLAGS[flag].value)}
    normal = chosen.pop("normal", None)
    if chosen or not record:
        return Columns(**chosen, normal=normal)
    own, folder = record.config.request().columns, data_dir(record.content, name)
    options = [dataclasses.replace(own, normal=x) for x in (normal or own.normal, normal)]
    return next((x for x in options if fits(name, x, folder)), Columns(normal=normal))


def data_dir(stored: Mapping[str, Any] | None, name: str) -> str | None:
    """As the flag gives it, or else where the run found this dataset of TensorFlow Datasets."""
    own = stored.get("data_dir") if stored and stored["config"]["dataset"] == name else None
    return FLAGS.data_dir or (own if own and Path(own).is_dir() else None)


def check_outside_datasets(output: Path, flag: str = "output") -> None:
    """Refuses an output that would become part of --dataset, or of the one that the run had."""
    record = loading.record_of(FLAGS.checkpoint)
    own = loading.dataset_of(record.content, record.folder) if record else None
    for name in filter(None, (getattr(FLAGS, "dataset", None), own)):
        if path := path_of(name):
            files.check_outside(output, path, flag)


def define_promise() -> None:
    flags.DEFINE_float(
        "error_rate", None, "The most of the answers that may be wrong, such as 0.02."
    )
    flags.DEFINE_float("coverage", None, "How often a shortlist holds the truth, such as 0.95.")
    flags.DEFINE_boolean("per_class", False, "Keep the error rate and the coverage for each class.")
    flags.DEFINE_multi_string(
        "sensitivity", None, "The least share of a class that must be found, such as ill:0.9."
    )
    flags.DEFINE_float(
        "abstain_rate",
        None,
        "The share of ordinary inputs to set aside as novel, such as 0.05. That says nothing about "
        "how many of the other answers are wrong. With one class, it is the rate of false alarms.",
    )


def promise() -> dict[str, Any]:
    """What those flags ask for, as `assess` takes it."""
    names = [name for name in vars(Promise()) if name in FLAGS and FLAGS[name].present]
    asked = {name: FLAGS[name].value for name in names}
    return asked | ({"sensitivity": ",".join(FLAGS.sensitivity)} if "sensitivity" in asked else {})


def define_setup() -> None:
    """The flags of every binary that trains."""
    define_data_dir()
    flags.DEFINE_boolean("tensorboard", False, "Log the loss terms and prototypes in each run.")
    define_device()


def define_device() -> None:
    flags.DEFINE_enum(
        "device", "auto", ["auto", "cpu", "gpu"], "With gpu, having none is an error."
    )
    flags.DEFINE_boolean("tf32", False, "Let a GPU multiply faster and less exactly, in TF32.")


def setup() -> store.Setup:
    return store.Setup(FLAGS.data_dir, FLAGS.tensorboard, FLAGS.device, FLAGS.tf32)


def define_sweep() -> None:
    """The flags of every binary that trains many runs."""
    define_setup()
    flags.DEFINE_string("workdir", "workdir", "Where runs, tables and figures are kept.")
    flags.DEFINE_integer("workers", None, "Runs at a time. Default: one per core.", lower_bound=1)
    flags.DEFINE_boolean("rerun", False, "Train finished runs again.")
    flags.DEFINE_enum(
        "executor",
        "local",
        ["local", "slurm", "submitit_local"],
        "Where to train. submitit_local tries the Slurm code here, with all runs at once.",
    )
    flags.DEFINE_string("slurm_partition", None, "The partition to submit to.")
    flags.DEFINE_integer("slurm_gpus", None, "GPUs per job.", lower_bound=0)
    for name, usual in (("minutes", cluster.MINUTES), ("memory_gb", cluster.MEMORY_GB)):
        flags.DEFINE_integer(f"slurm_{name}", None, f"Per job. Default: {usual}.", lower_bound=1)


def sweep_options() -> sweeping.Options:
    resources = cluster.Resources(
        cluster=FLAGS.executor.removeprefix("submitit_"),
        partition=FLAGS.slurm_partition,
        gpus=FLAGS.slurm_gpus,
        minutes=FLAGS.slurm_minutes,
        memory_gb=FLAGS.slurm_memory_gb,
    )
    return sweeping.Options(
        workdir=Path(FLAGS.workdir).expanduser(),
        setup=setup(),
        workers=FLAGS.workers,
        rerun=FLAGS.rerun,
        resources=None if FLAGS.executor == "local" else resources,
    )


def define_config() -> None:
    """One flag for each field of any model's config."""
    flags.DEFINE_enum("model", "prob_psenn", list(config.MODELS), "The model to train.")
    flags.DEFINE_enum(
        "preset",
        None,
        list(presets.PRESETS),
        "The recipe that other flags adjust. Default: paper for a built-in dataset, embeddings for "
        "vectors, photos for large images, and for small ones whichever a quick trial favours. The "
        "defaults listed here are the paper's.",
    )
    define_fields(fields())


def define_fields(names: Collection[str]) -> None:
    for name in names:
        field = fields()[name]
        define = flags.DEFINE_boolean if field.type is bool else flags.DEFINE_string
        define(name, None, _help(field))


def values_of(names: Collection[str]) -> dict[str, Any]:
    """What the command line sets of those fields."""
    return {name: parse(name, str(FLAGS[name].value)) for name in names if FLAGS[name].present}


def settings() -> dict[str, Any]:
    """What the command line sets, for `presets.resolve`."""
    recipe = {name: FLAGS[name].value for name in ("model", "preset") if FLAGS[name].present}
    return recipe | values_of(fields())


def datasets() -> list[str]:
    """What --datasets names, once each."""
    names = list(dict.fromkeys(FLAGS.datasets))
    if len({store.label(name) for name in names}) != len(names) or not names:
        raise InputError("--datasets needs at least one dataset, and no two of the same name.")
    return names


def by_dataset(flag: str, names: Collection[str]) -> dict[str, str]:
    """What a list flag of NAME or NAME=VALUE gives for each dataset."""
    values = dict(entry.partition("=")[::2] for entry in FLAGS[flag].value or [])
    for name in values.keys() - set(names):
        raise InputError(f"--{flag} names {name!r}. Choose from {', '.join(names)}.")
    return values


def chosen(flag: str, choices: Collection[str]) -> list[str]:
    """The names that a list flag gives, once each and in the order of `choices`."""
    values = FLAGS[flag].value or []
    if not values or set(values) - set(choices):
        raise InputError(f"--{flag} takes some of {', '.join(choices)}, not {','.join(values)!r}.")
    return [name for name in choices if name in values]


def parse(name: str, text: str) -> Any:
    """The value that `text` spells for a config field."""
    annotation: Any = fields()[name].type
    kind, *optional = typing.get_args(annotation) or [annotation]
    if name in (*config.COLUMNS, "regions") and name not in ("group_pattern", "class_level"):
        return text  # Here "none" turns a guess off.
    if optional and text.lower() == "none":
        return None
    try:
        return flags.BooleanParser().parse(text) if kind is bool else kind(text)
    except ValueError:
        expected = {int: "a whole number", float: "a number", bool: "true or false"}[kind]
        raise InputError(f"--{name} must be {expected}, not {text!r}.") from None


def _help(field: "dataclasses.Field[Any]") -> str:
    models: dict[Any, list[str]] = {}
    for name, model in config.MODELS.items():
        if field.name in model.__dataclass_fields__:
            models.setdefault(model.__dataclass_fields__[field.name].default, []).append(name)
    everywhere = len(models) == 1 and len(*models.values()) == len(config.MODELS)
    defaults = "; ".join(
        f"{default}" if everywhere else f"{default} for {', '.join(names)}"
        for default, names in models.items()
    )
    choices, about = (
        "|".join(map(str, field.metadata.get("choices", ()))),
        field.metadata.get("about", ""),
    )
    about = f"<{choices}>: {about}" if choices else about
    return about if defaults == "None" else f"{about} Default: {defaults}."
