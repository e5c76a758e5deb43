"""The table of how many of the paper's cells we reproduce."""

from collections.abc import Mapping
from typing import Any

from experiments.runs.store import Record
from experiments.studies.formats import Table
from experiments.studies.reproduction import paper, tables
from prob_psenn_tf.training.config import Config

_DEVIATIONS = 2


def build(records: Mapping[Config, Record]) -> Table:
    built = {f"Table {n}": tables.build(n, paper.Protocol(), records) for n in tables.TITLES}
    counts = {name: _count(table) for name, table in built.items()}
    near, measured = map(sum, zip(*counts.values(), strict=True))
    counts["All"] = near, measured
    rows = [[f"{k} of {n}" for k, n in counts.values()]]
    data = [{"cells": cells, "near": k, "measured": n} for cells, (k, n) in counts.items()]
    title = f"Cells within {_DEVIATIONS} of the paper's standard deviations"
    note = f"Of those that we have measured. The paper has {len(paper.published())} cells."
    return Table("agreement", title, list(counts), rows, data, [note])


def _count(table: Table) -> tuple[int, int]:
    """How many cells are near the paper's, on either side, and how many are measured."""
    cells: list[Any] = [cell for cell in table.data if cell["n"]]
    gaps = (abs(cell["mean"] - cell["paper_mean"]) / cell["paper_std"] for cell in cells)
    return sum(round(gap, 6) <= _DEVIATIONS for gap in gaps), len(cells)
