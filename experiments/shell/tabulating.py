"""What `table1` to `table4` and `sweep` share: train, and keep a table up to date meanwhile."""

import dataclasses
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NoReturn

from absl import flags

from experiments.runs import sweeping
from experiments.shell import cli
from experiments.shell import flags as shared_flags
from experiments.studies.formats import Table
from experiments.studies.reproduction import paper, tables
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.training.config import Config

FLAGS = flags.FLAGS

_ADVICE = (
    "To run less, use --datasets, --configurations, --seeds and --epochs (with make: DATASETS, "
    "CONFIGURATIONS, SEEDS, EPOCHS). Ctrl-C is safe: the same command carries on."
)


def sweep_into_table(
    configs: Sequence[Config],
    options: sweeping.Options,
    build: Callable[[sweeping.Records], Table],
    advice: str,
) -> None:
    folder = options.workdir / "tables"

    def show(records: sweeping.Records) -> None:
        table = build(records)
        print(table.markdown(), flush=True)
        table.write(folder)
        print(f"Written to {folder / table.name}.md, .csv and .tex", file=sys.stderr)

    try:
        show(sweeping.sweep(configs, options, lambda so_far: build(so_far).write(folder), advice))
    except sweeping.FailedRunsError as error:
        show(error.records)
        raise


def run_paper_table(number: int) -> NoReturn:
    """The whole of the binary `tableN`."""
    cli.run(lambda _: _paper_table(number), _define_flags)


def _define_flags() -> None:
    usual = paper.Protocol()
    flags.DEFINE_list("datasets", list(usual.datasets), "The columns: dataset names or paths.")
    flags.DEFINE_list("configurations", list(usual.configurations), "The rows.")
    flags.DEFINE_integer("seeds", usual.seeds, "How many seeds, from 0.", lower_bound=1)
    flags.DEFINE_integer("epochs", None, "For all rows. Default: 30; PSENN 200.", lower_bound=1)
    flags.DEFINE_integer("psenn_epochs", None, "For the PSENN rows.", lower_bound=1)
    flags.DEFINE_string("start_from", None, "Reuse the records in this folder, such as results.")
    shared_flags.define_sweep()


def _paper_table(number: int) -> None:
    protocol = paper.Protocol(
        datasets=tuple(dict.fromkeys(FLAGS.datasets)),
        configurations=tuple(FLAGS.configurations),
        seeds=FLAGS.seeds,
        epochs=FLAGS.epochs,
        psenn_epochs=FLAGS.psenn_epochs,
    )
    source = Path(FLAGS.start_from) if FLAGS.start_from else None
    if source and not (source / "runs").is_dir():
        raise InputError(f"{source} has no runs/ folder. Point --start_from at results.")
    options = dataclasses.replace(shared_flags.sweep_options(), start_from=source)

    def build(records: sweeping.Records) -> Table:
        others = sum(r.folder.parent != options.workdir / "runs" for r in records.values())
        note = f"{others} of the {len(records)} runs were not trained here but taken from {source}."
        return tables.build(number, protocol, records, [note] if others else [])

    sweep_into_table(protocol.configs(number), options, build, _ADVICE)
