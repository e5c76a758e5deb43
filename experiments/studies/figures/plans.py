"""Which runs each of the paper's figures needs."""

import dataclasses
import os
from pathlib import Path
from typing import Any

import numpy as np

from experiments.runs import sweeping
from experiments.studies.reproduction.paper import CLIPPED, CONFIGURATIONS
from prob_psenn_tf import files
from prob_psenn_tf.data.sources import benchmarks, idx
from prob_psenn_tf.training.config import Config, ProbPSENNConfig

STAND_IN = "emnist_bymerge_test"

_MODELS = {
    **CONFIGURATIONS,
    "prob_psenn_l2_mlp": ProbPSENNConfig(autoencoder="mlp", latent_dim=2),
    "clipped_cnn": ProbPSENNConfig(**CLIPPED),
}
_L2, _L5, _L10 = (f"prob_psenn_l{size}_mlp" for size in (2, 5, 10))


@dataclasses.dataclass(frozen=True)
class Plan:
    """A function of `drawings`, and what to call it with."""

    function: str
    dataset: str
    models: tuple[str, ...]
    options: dict[str, Any] = dataclasses.field(default_factory=dict)
    shown: str | None = None
    """A dataset that the figure shows, besides its models' own."""


FIGURES = {
    "4a": Plan("latent_space", "mnist", (_L2,)),
    "4b": Plan("prototype_sets", "mnist", (_L2,)),
    "5": Plan("side_by_side", "mnist", ("psenn_m15", _L5)),
    "6": Plan("uncertainty_maps", "mnist", (_L2,)),
    "7": Plan("unfamiliarity", "mnist", (_L5,), shown="fashion_mnist"),
    "8": Plan("ambiguous_input", "mnist", (_L5,)),
    "9": Plan("prototype_sets", "mnist", (_L5, _L10)),
    "10": Plan("prototype_sets", "fashion_mnist", (_L5, _L10)),
    "11": Plan("side_by_side", "fashion_mnist", ("psenn_m15", "psenn_m50"), {"label": 2}),
    "12": Plan("side_by_side", "fashion_mnist", (_L10,), {"label": 2}),
    "13": Plan("examples", "kmnist", (), shown="kmnist"),
    "14": Plan("prototype_sets", "kmnist", (_L5, _L10)),
    "15": Plan("side_by_side", "kmnist", ("psenn_m15", "psenn_m50"), {"label": 8}),
    "16": Plan("side_by_side", "kmnist", (_L10,), {"label": 8}),
    "17": Plan("many_classes", "emnist", ("clipped_cnn",)),
}


def configs_of(
    plan: Plan, seed: int, epochs: int | None, options: sweeping.Options
) -> list[Config]:
    changes: dict[str, Any] = {"dataset": plan.dataset, "seed": seed}
    if epochs:
        changes["epochs"] = epochs
    if plan.dataset == "emnist" and (stand_in := _emnist_stand_in(options)):
        changes |= {"dataset": str(stand_in), "class_weight": "balanced"}
    return [dataclasses.replace(_MODELS[name], **changes) for name in plan.models]


def _emnist_stand_in(options: sweeping.Options) -> Path | None:
    """If the data folder has ByMerge's test split but no EMNIST Balanced, makes an .npz of it."""
    data_dir = options.setup.data_dir or os.environ.get("PROB_PSENN_DATA_DIR")
    folder = Path(data_dir).expanduser() / STAND_IN if data_dir else None
    if not folder or not folder.is_dir() or folder.with_name("emnist").is_dir():
        return None
    print(f"Figure 17 uses a stand-in for EMNIST Balanced: a seeded split of {folder}.")
    path = options.workdir / f"{STAND_IN}.npz"
    if not path.exists():
        split = benchmarks.upright(idx.read_split(folder, "emnist-bymerge-test"))
        names = benchmarks.BENCHMARKS["emnist"].class_names
        with files.replacing(path) as temporary:
            np.savez(temporary, x_train=split.images, y_train=split.labels, class_names=names)
    return path
