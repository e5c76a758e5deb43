"""Which run `train` means, when its folder already holds one."""

import dataclasses
from pathlib import Path

from experiments.runs import loading, store
from prob_psenn_tf.data import Dataset
from prob_psenn_tf.data.request import Request, Splitting
from prob_psenn_tf.migrations import runs as format1
from prob_psenn_tf.training import presets
from prob_psenn_tf.training.config import DATA_FIELDS, Config, from_dict


def unfinished(folder: Path, given: format1.Settings) -> tuple[Config, Splitting] | None:
    """The recipe of the folder's unfinished run, unless a `given` setting contradicts it."""
    stored = store.read_checkpoint(folder)
    if (folder / store.RECORD).exists() or "config" not in stored:
        return None
    config = from_dict({**stored["config"], "dataset": loading.dataset_of(stored, folder)})
    own = {"preset": "paper", **presets.shortest(config), **config.as_dict()}
    if any(own.get(name) != value for name, value in given.items() if name not in DATA_FIELDS):
        return None
    # Whether the data are the same is for their fingerprint to say.
    data = {name: value for name, value in given.items() if name in DATA_FIELDS}
    return dataclasses.replace(config, **data), stored["splitting"]


def of_format_1(
    folder: Path, given: format1.Settings, setup: store.Setup
) -> tuple[store.Run, Dataset] | None:
    """The folder's run and its data, if the `given` settings began it in an earlier release."""
    stored = store.held_in(folder)
    if stored.get("format_version") != 1:
        return None
    loaded: dict[Request, Dataset] = {}
    for settings in format1.meanings(given, type(presets.resolve(given))().as_dict()):
        config = presets.resolve(settings)
        splittings: list[Splitting] = ["usual", "by_size"]
        for splitting in splittings[: 2 if config.image_size or config.channels else 1]:
            if (request := config.request(splitting)) not in loaded:
                loaded[request] = config.load(setup.data_dir, splitting)
            older = store.Run(config, loaded[request].fingerprint(), folder, setup, splitting)
            if older.owns(stored):
                return older, loaded[request]
    return None
