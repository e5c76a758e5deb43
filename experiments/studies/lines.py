"""The lines of a study that measures runs: one for each, under a dataset's label and a name."""

from collections.abc import Iterable
from typing import Any

from experiments.runs import store
from experiments.studies.formats import Lines
from prob_psenn_tf.training.config import Config


def line_of(name: str, config: Config, record: store.Record, **measured: Any) -> dict[str, Any]:
    """What was measured of one run, which the tables show under `name`."""
    run = {"run": record.folder.name, "config": config.as_dict()}
    return {"label": store.label(config.dataset), "name": name, **run, **measured}


def in_order(lines: Lines, names: Iterable[str]) -> Lines:
    """Each dataset's lines in the order of `names`, whichever was measured first."""
    datasets, names = [line["label"] for line in lines], list(names)
    return sorted(lines, key=lambda x: (datasets.index(x["label"]), names.index(x["name"])))
