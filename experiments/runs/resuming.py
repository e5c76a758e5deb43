"""Which run `train` means, when its folder already holds one."""

import dataclasses
from pathlib import Path

from experiments.runs import loading, store
from prob_psenn_tf.data import Dataset
from prob_psenn_tf.data.request import Conventions, Request
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.migrations import runs as migrations
from prob_psenn_tf.migrations.runs import Settings
from prob_psenn_tf.training import presets
from prob_psenn_tf.training.config import DATA_FIELDS, Config, from_dict


def own_recipe(
    folder: Path, settings: Settings, overwrite: bool
) -> tuple[Config, Conventions] | None:
    """The recipe of the folder's run, if the command means that one.

    The folder alone always does. With `settings`, it means an unfinished run that none of them
    contradicts.
    """
    stored = store.held_in(folder)
    if "config" not in stored:
        if not settings:
            raise InputError(f"{folder} holds no run to carry on. Name a `dataset` to train on.")
        return None
    config = from_dict({**stored["config"], "dataset": loading.dataset_of(stored, folder)})
    if not settings:
        return config, Conventions.from_dict(stored["conventions"])
    if overwrite or (folder / store.RECORD).exists():
        return None
    if store.is_only_begun(stored) and "dataset" in settings:  # A whole command, and nothing lost.
        return None
    own = {"preset": "paper", **presets.shortest(config), **config.as_dict()}
    if any(own.get(name) != value for name, value in settings.items() if name not in DATA_FIELDS):
        if store.is_only_begun(stored):
            raise InputError(
                f"{folder} began with other settings, on {config.dataset}. To start again with "
                "these, name the `dataset` too."
            )
        return None
    # Whether the data are the same is for their fingerprint to say.
    data = {name: value for name, value in settings.items() if name in DATA_FIELDS}
    return dataclasses.replace(config, **data), Conventions.from_dict(stored["conventions"])


def of_an_earlier_release(
    folder: Path, settings: Settings, setup: store.Setup
) -> tuple[store.Run, Dataset] | None:
    """The folder's run and its data, if `settings` began it when the defaults were others."""
    stored = store.held_in(folder)
    loaded: dict[Request, Dataset] = {}
    defaults = type(from_dict({"model": settings.get("model", "prob_psenn")}))().as_dict()
    for meaning in migrations.meanings(stored, settings, defaults):
        try:
            config = presets.resolve(meaning)
        except InputError:  # Then these settings never meant that.
            continue
        possible = migrations.possible_conventions(stored, config.as_dict())
        for conventions in map(Conventions.from_dict, possible):
            if (request := config.request(conventions)) not in loaded:
                loaded[request] = config.load(setup.data_dir, conventions)
            older = store.Run(config, loaded[request].fingerprint(), folder, setup, conventions)
            if older.owns(stored):
                return older, loaded[request]
    return None
