"""Draws the paper's figures, and trains the runs that they need.

  prob-psenn figures --figures=4,6

Writes figures/figureN.png and .pdf in the workdir, each with its caption in figureN.txt.
"""

import functools

from absl import flags

from experiments.runs import runtime, sweeping
from experiments.runs.loading import load_model
from experiments.shell import cli
from experiments.shell import flags as shared_flags
from experiments.studies.figures.plans import FIGURES, configs_of
from prob_psenn_tf import files
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.training.config import Config

FLAGS = flags.FLAGS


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
    plans = {number: plan for number, plan in FIGURES.items() if number in wanted}
    configs = {
        number: configs_of(plan, FLAGS.seed, FLAGS.epochs, options)
        for number, plan in plans.items()
    }

    load = functools.cache(lambda name: Config(dataset=name).load(options.setup.data_dir))
    shown = {n: {"shown": load(plan.shown)} for n, plan in plans.items() if plan.shown}
    advice = "To run less, use --figures or --epochs (with make: FIGURES, EPOCHS)."
    records = sweeping.sweep([c for cs in configs.values() for c in cs], options, advice=advice)
    runtime.start()
    from experiments.studies.figures import drawings

    for number, plan in plans.items():
        runs = [
            drawings.Trained(load_model(records[c].folder), load(c.dataset), records[c])
            for c in configs[number]
        ]
        draw = getattr(drawings, plan.function)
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


if __name__ == "__main__":
    cli.run(main, define_flags)
