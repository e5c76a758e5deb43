"""Varies config fields over seeds, for ablations.

  prob-psenn sweep --dataset=mnist --vary=latent_dim=2,5,10 --vary=covariance=diag,full

Trains every combination, and writes tables/sweep.md, .csv and .tex in the workdir.
"""

from collections.abc import Sequence
from typing import Any

from absl import flags

from experiments.runs import preparing
from experiments.shell import choosing, cli, tabulating
from experiments.shell import flags as shared_flags
from experiments.studies import grids
from prob_psenn_tf.errors import InputError

FLAGS = flags.FLAGS


def define_flags() -> None:
    flags.DEFINE_multi_string("vary", [], "FIELD=A,B,C: any flag of the model, model or preset.")
    flags.DEFINE_integer("seeds", 3, "How many seeds, from --seed.", lower_bound=1)
    shared_flags.define_config()
    shared_flags.define_sweep()


def main(_: list[str]) -> None:
    settings, vary = shared_flags.settings(), _parse(FLAGS.vary)
    for point in grids.Grid(settings, vary).points():  # The usual preset may depend on the images.
        preparing.prepare(settings | point, FLAGS.data_dir)
    if vary.keys() <= {"seed", "epochs"}:  # Otherwise each point has the usual preset for itself.
        settings["preset"] = choosing.preset(settings, FLAGS.data_dir, {})
    grid = grids.Grid(settings, vary, FLAGS.seeds, FLAGS.data_dir)
    tabulating.sweep_into_table(
        grid.configs(),
        shared_flags.sweep_options(),
        lambda records: grids.build(grid, records),
        advice="To run less, lower --seeds or --epochs.",
    )


def _parse(specifications: Sequence[str]) -> dict[str, list[Any]]:
    vary: dict[str, list[Any]] = {}
    for specification in specifications:
        field, _, texts = specification.partition("=")
        if field not in (*shared_flags.fields(), "model", "preset") or not texts or field in vary:
            raise InputError(
                f"Cannot use --vary={specification}. Write --vary=FIELD=A,B,C once per field: "
                f"model, preset, {', '.join(shared_flags.fields())}."
            )
        values = (text.strip() for text in texts.split(","))
        vary[field] = list(
            dict.fromkeys(
                shared_flags.parse(field, v) if field in shared_flags.fields() else v
                for v in values
            )
        )
    return vary


if __name__ == "__main__":
    cli.run(main, define_flags)
