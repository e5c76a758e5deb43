"""The table of a sweep over config fields."""

import dataclasses
import itertools
from collections.abc import Mapping, Sequence
from typing import Any

from experiments.runs.store import Record
from experiments.studies.formats import Summary, Table, dataset_title
from prob_psenn_tf.training import presets
from prob_psenn_tf.training.config import Config

_COLUMNS = {
    "validation_accuracy": "Validation accuracy (%)",
    "test_accuracy": "Test accuracy (%)",
    "faithfulness": "Faithfulness",
    "contribution_faithfulness": "Faithfulness of contributions",
    "input_instability": "Instability over inputs",
    "concept_instability": "Instability over concepts",
    "relative_instability": "Relative instability",
}


@dataclasses.dataclass(frozen=True)
class Grid:
    """Every combination of the values in `vary`, on top of `settings`, for `seeds` seeds."""

    settings: Mapping[str, Any]
    vary: Mapping[str, Sequence[Any]]
    seeds: int = 1
    data_dir: str | None = None

    def points(self) -> list[dict[str, Any]]:
        combinations = itertools.product(*self.vary.values())
        return [dict(zip(self.vary, values, strict=True)) for values in combinations]

    def config(self, point: Mapping[str, Any], repeat: int) -> Config:
        config = presets.resolve({**self.settings, **point}, self.data_dir)
        return dataclasses.replace(config, seed=config.seed + repeat)

    def configs(self) -> list[Config]:
        return [self.config(p, repeat) for repeat in range(self.seeds) for p in self.points()]


def build(grid: Grid, records: Mapping[Config, Record], name: str = "sweep") -> Table:
    groups = [
        [records[c].metrics for r in range(grid.seeds) if (c := grid.config(point, r)) in records]
        for point in grid.points()
    ]
    measured = {metric for group in groups for metrics in group for metric in metrics}
    columns = [metric for metric in _COLUMNS if metric in measured or metric.endswith("accuracy")]

    rows, data = [], []
    for point, group in zip(grid.points(), groups, strict=True):
        values = {field: _as_flag(value) for field, value in point.items()}
        summaries = {metric: Summary.of(run.get(metric) for run in group) for metric in columns}
        rows.append([str(value) for value in values.values()])
        for metric, summary in summaries.items():
            rows[-1].append(summary.text(2 if metric.endswith("accuracy") else 3))
            data.append(values | {"metric": metric} | dataclasses.asdict(summary))

    first = grid.configs()[0]
    fixed = {"model": first.model, "dataset": dataset_title(first.dataset), "epochs": first.epochs}
    fixed |= {field: v for field, v in presets.shortest(first).items() if field != "dataset"}
    shared = ", ".join(f"{k}={_as_flag(v)}" for k, v in fixed.items() if k not in grid.vary)
    note = (
        f"{shared}. Mean ± standard deviation over n seeds, of {grid.seeds} asked for. "
        "Choose settings by validation accuracy, not by test accuracy."
    )
    header = [*grid.vary, *(_COLUMNS[metric] for metric in columns)]
    return Table(name, f"Sweep over {', '.join(grid.vary) or 'seeds'}", header, rows, data, [note])


def _as_flag(value: Any) -> Any:
    return "none" if value is None else value
