"""Draws the paper's figures, and trains the runs that they need.

  prob-psenn figures --figures=4,6

Writes figures/figureN.png and .pdf in the workdir, each with its caption in figureN.txt.
"""

import dataclasses
import functools
import os
from pathlib import Path
from typing import Any

import numpy as np
from absl import flags

from experiments import cli
from experiments import flags as shared_flags
from experiments.reports.paper import CLIPPED, CONFIGURATIONS
from experiments.runs import runtime, sweeping
from experiments.runs.loading import load_model
from prob_psenn_tf import files
from prob_psenn_tf.data import benchmarks, idx
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.training.config import Config, ProbPSENNConfig

FLAGS = flags.FLAGS

STAND_IN = "emnist_bymerge_test"

_MODELS = {
    **CONFIGURATIONS,
    "prob_psenn_l2_mlp": ProbPSENNConfig(autoencoder="mlp", latent_dim=2),
    "clipped_cnn": ProbPSENNConfig(**CLIPPED),
}
_L2, _L5, _L10 = (f"prob_psenn_l{size}_mlp" for size in (2, 5, 10))


@dataclasses.dataclass(frozen=True)
class Plan:
    """A function of `reports.paper_figures`, and what to call it with."""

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


def define_flags() -> None:
    flags.DEFINE_list("figures", list(FIGURES), "Which to draw, by their numbers in the paper.")
    flags.DEFINE_integer("epochs", None, "For every run. Default: full length.", lower_bound=1)
    flags.DEFINE_integer("seed", 0, "Which of the tables' seeds to draw.", lower_bound=0)
    shared_flags.define_sweep()


def main(_: list[str]) -> None:
    wanted = [*FLAGS.figures, *(["4a", "4b"] if "4" in FLAGS.figures else [])]
    for number in set(wanted) - {*FIGURES, "4"}:
        raise InputError(f"There is no figure {number!r}. Choose from {', '.join(FIGURES)}.")
    options = shared_flags.sweep_options()
    sweeping.keep_off_the_gpus()
    plans = {number: plan for number, plan in FIGURES.items() if number in wanted}
    configs = {number: _configs(plan, options) for number, plan in plans.items()}

    load = functools.cache(lambda name: Config(dataset=name).load(options.setup.data_dir))
    shown = {n: {"shown": load(plan.shown)} for n, plan in plans.items() if plan.shown}
    advice = "To run less, use --figures or --epochs (with make: FIGURES, EPOCHS)."
    records = sweeping.sweep([c for cs in configs.values() for c in cs], options, advice=advice)
    runtime.start()
    from experiments.reports import paper_figures

    for number, plan in plans.items():
        runs = [
            paper_figures.Trained(load_model(records[c].folder), load(c.dataset), records[c])
            for c in configs[number]
        ]
        draw = getattr(paper_figures, plan.function)
        figure = draw(*runs, **plan.options, **shown.get(number, {}))
        stem = options.workdir / "figures" / f"figure{number}"
        for suffix in (".png", ".pdf"):
            figure.savefig(stem.with_suffix(suffix))
        caption = [
            f"Figure {number}. {draw.__doc__}",
            *(r.record.environment["command"] for r in runs),
        ]
        files.write_text(stem.with_suffix(".txt"), "\n".join(caption) + "\n")
        print(f"{stem}.png: {draw.__doc__}")


def _configs(plan: Plan, options: sweeping.Options) -> list[Config]:
    changes: dict[str, Any] = {"dataset": plan.dataset, "seed": FLAGS.seed}
    if FLAGS.epochs:
        changes["epochs"] = FLAGS.epochs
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


if __name__ == "__main__":
    cli.run(main, define_flags)
