"""Plants tags, text, rulers and dots on one class, and counts those that the model flags.

  prob-psenn marks --datasets=trashnet,tiles --groups=tiles=tile

Writes tables/marks.md and tables/ignoring.md, with .csv and .tex, in the workdir.
"""

import sys
from pathlib import Path

from absl import flags

from experiments.runs import runtime, store
from experiments.shell import cli
from experiments.shell import flags as shared_flags
from experiments.studies import measurements
from prob_psenn_tf import notices
from prob_psenn_tf.training import presets

FLAGS = flags.FLAGS

_SETTINGS = ("backbone", "epochs", "folds")


def define_flags() -> None:
    flags.DEFINE_list("datasets", None, "Folders of photographs.", required=True)
    flags.DEFINE_list("groups", [], "NAME=COLUMN: a table's column of groups.")
    flags.DEFINE_integer("seeds", 3, "How many seeds, from 0.", lower_bound=1)
    flags.DEFINE_integer("threads", 0, "Cores to compute on. 0 is all.", lower_bound=0)
    flags.DEFINE_string("workdir", "workdir", "Where the tables go.")
    shared_flags.define_fields(_SETTINGS)


def main(_: list[str]) -> None:
    settings = {"preset": "photos", "regions": "none", **shared_flags.values_of(_SETTINGS)}
    sources = {store.label(name): name for name in shared_flags.datasets()}
    groups = shared_flags.by_dataset("groups", sources)
    runtime.start(FLAGS.threads)
    from experiments.studies.marks import measures

    lines = []
    for name, source in sources.items():
        data = presets.resolve(
            {**settings, "dataset": source, "group_column": groups.get(name)}
        ).load()
        for seed in range(FLAGS.seeds):
            with notices.muted():
                for line in measures.measure(
                    data, seed, settings | {"verbose": 0, "thumbnails": False}
                ):
                    lines.append({"label": name, **line})
                    print(lines[-1], file=sys.stderr)
    measurements.publish("marks", lines, Path(FLAGS.workdir))


if __name__ == "__main__":
    cli.run(main, define_flags)
