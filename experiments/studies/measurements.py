"""Stores the lines that verbs such as `compare` and `benchmark` measure."""

import json
from collections.abc import Callable
from pathlib import Path

from experiments.runs import environment
from experiments.studies.attributions import tables as attributions_tables
from experiments.studies.claims import tables as claims_tables
from experiments.studies.comparison import frozen_tables
from experiments.studies.comparison import tables as comparison_tables
from experiments.studies.decisions import tables as decisions_tables
from experiments.studies.defects import tables as defects_tables
from experiments.studies.encoding import tables as encoding_tables
from experiments.studies.formats import Lines, Table
from experiments.studies.marks import tables as marks_tables
from experiments.studies.photos import tables as photos_tables
from experiments.studies.promises import tables as promises_tables
from experiments.studies.recommended import tables as recommended_tables
from experiments.studies.robustness import tables as robustness_tables
from experiments.studies.speed import tables as speed_tables
from prob_psenn_tf import files

FORMAT_VERSION = 1


TABLES: dict[str, Callable[[Lines], list[Table]]] = {
    "compare": comparison_tables.build,
    "frozen": frozen_tables.build,
    "ablate": recommended_tables.ablation,
    "claims": claims_tables.build,
    "robustness": robustness_tables.build,
    "encoding": encoding_tables.build,
    "attributions": attributions_tables.build,
    "photos": photos_tables.build,
    "regions": defects_tables.regions,
    "one_class": defects_tables.one_class,
    "marks": marks_tables.build,
    "decisions": decisions_tables.build,
    "promises": promises_tables.build,
    "benchmark": speed_tables.build,
}

_BY_NAME = ("compare", "ablate", "claims", "robustness", "promises", "frozen")
"""Those in which a line is one named model's, or one case's."""


def publish(name: str, lines: Lines, workdir: Path) -> None:
    """Prints the tables of `lines`, and writes them and NAME.json to the workdir."""
    content = {
        "format_version": FORMAT_VERSION,
        "environment": environment.describe(),
        "lines": lines,
    }
    files.write_text(workdir / f"{name}.json", json.dumps(content, indent=1) + "\n")
    for table in TABLES[name](lines):
        print(table.markdown())
        table.write(workdir / "tables")
    print(f"Written to {workdir / 'tables'}")


def merge(new: Path, old: Path) -> None:
    """Replaces `old`. Where each line is one model's, those that `new` has not measured stay.

    Weights are not published, so measuring those again would mean training them again.
    """
    content = json.loads(new.read_bytes())
    if old.exists() and old.stem in _BY_NAME:
        before = json.loads(old.read_bytes())
        measured = {(line["label"], line["name"]) for line in content["lines"]}
        kept = [x for x in before["lines"] if (x["label"], x["name"]) not in measured]
        datasets = list(dict.fromkeys(x["label"] for x in before["lines"] + content["lines"]))
        lines = [{"environment": before["environment"], **x} for x in kept] + content["lines"]
        content["lines"] = sorted(lines, key=lambda line: datasets.index(line["label"]))
    files.write_text(old, json.dumps(content, indent=1) + "\n", force=True)  # It has been merged.


def read(path: Path) -> Lines:
    """The lines of a NAME.json that `publish` wrote."""
    return list(json.loads(path.read_bytes())["lines"])


def tables(path: Path) -> list[Table]:
    return TABLES[path.stem](read(path))
