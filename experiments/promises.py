"""Tries the probabilities and the promises on untidy, made-up data, where the truth is known.

  prob-psenn promises --cases=rare,zipf --draws=50

Needs no dataset. Writes tables/untidy.md, .csv and .tex in the workdir.
"""

import sys
from pathlib import Path
from typing import Any

import joblib
from absl import flags

from experiments.runs import runtime
from experiments.shell import cli
from experiments.shell import flags as shared_flags
from experiments.studies import measurements
from experiments.studies.promises.cases import CASES

FLAGS = flags.FLAGS


def define_flags() -> None:
    flags.DEFINE_list("cases", list(CASES), "Which kinds of data to try.")
    flags.DEFINE_integer("draws", 200, "How many datasets of each kind.", lower_bound=1)
    flags.DEFINE_integer("workers", None, "Cases at a time. Default: one per core.", lower_bound=1)
    flags.DEFINE_string("workdir", "workdir", "Where the table goes.")


def main(_: list[str]) -> None:
    jobs = (
        joblib.delayed(_line)(name, FLAGS.draws) for name in shared_flags.chosen("cases", CASES)
    )
    lines = []
    for line in joblib.Parallel(FLAGS.workers or -1, return_as="generator")(jobs):
        print(line["name"], line["metrics"], file=sys.stderr, flush=True)
        lines.append(line)
    runtime.start()
    measurements.publish("promises", lines, Path(FLAGS.workdir))


def _line(name: str, draws: int) -> dict[str, Any]:
    runtime.start(threads=1)
    from experiments.studies.promises.measures import measure

    case = CASES[name]
    asked = {"label": "made up", "name": name, "error_rate": case.error_rate, "draws": draws}
    return asked | {"metrics": measure(case, draws)}


if __name__ == "__main__":
    cli.run(main, define_flags)
