"""Tables 1-4, as pure functions of run records."""

import dataclasses
from collections.abc import Mapping, Sequence

import numpy as np

from baselines.configs import PSENNConfig
from experiments.runs.store import Record
from experiments.studies.formats import Summary, Table, count, dataset_title, plus_minus
from experiments.studies.reproduction import paper
from experiments.studies.rows import own_rows
from prob_psenn_tf.training.config import Config, ProbPSENNConfig

TITLES = {
    1: "Test accuracy (%)",
    2: "Test accuracy (%) on all inputs, and after discarding those with high U_E",
    3: "Test inputs discarded (%)",
    4: "PSENN's error rate (%) on the inputs to which Prob-PSENN gives high and low U_E",
}

_COLLAPSE = 3
"""A run has collapsed if it ends over this many points below its best validation accuracy."""


def build(
    table: int,
    protocol: paper.Protocol,
    records: Mapping[Config, Record],
    notes: Sequence[str] = (),
) -> Table:
    header = ["Model", *(["Inputs"] if table > 1 else [])]
    for dataset in protocol.datasets:
        header += [dataset_title(dataset), *(["Paper"] if dataset in paper.DATASETS else [])]

    rows, data = [], []
    used: set[Config] = set()
    for row in protocol.rows(table):
        rows.append([model_title(row.configuration), *([_inputs(row)] if table > 1 else [])])
        for dataset in protocol.datasets:
            values = [_measure(row, dataset, s, protocol, records) for s in range(protocol.seeds)]
            seeds = [seed for seed, value in enumerate(values) if value is not None]
            used |= {protocol.config(row.configuration, dataset, seed) for seed in seeds}
            ours = Summary.of(values)
            mean, std = paper.published().get((row, dataset), (None, None))
            rows[-1] += [
                ours.text(),
                *([plus_minus(mean, std)] if dataset in paper.DATASETS else []),
            ]
            cell = {"dataset": dataset, "paper_mean": mean, "paper_std": std}
            data.append(row._asdict() | cell | dataclasses.asdict(ours))
    # The notes speak of the runs behind the cells: Table 4 cannot use a seed that PSENN lacks.
    measured = dataclasses.replace(protocol, seeds=len({c.seed for c in used}) or protocol.seeds)
    lacking = bool(used) and any(config not in records for config in protocol.configs(table))
    notes = [*_notes(table, measured, lacking), *_collapses(used, records), *notes]
    return Table(f"table{table}", f"Table {table}. {TITLES[table]}", header, rows, data, notes)


def model_title(configuration: str) -> str:
    if all(row.configuration != configuration for row, _ in paper.published()):
        return configuration
    config = paper.CONFIGURATIONS[configuration]
    if isinstance(config, PSENNConfig):
        return f"PSENN (m={config.num_prototypes})"
    assert isinstance(config, ProbPSENNConfig)
    augmented = " + AUG" if config.augment else ""
    return f"Prob-PSENN (l={config.latent_dim}, {config.autoencoder.upper()}{augmented})"


def _measure(
    row: paper.Row,
    dataset: str,
    seed: int,
    protocol: paper.Protocol,
    records: Mapping[Config, Record],
) -> float | None:
    """One seed's figure for one cell, or `None` if a run is missing or the group is empty."""
    record = records.get(protocol.config(row.configuration, dataset, seed))
    if record is None:
        return None
    correct = record.outputs["correct"]
    if row.alpha is None:
        return _percent(correct)
    high = record.outputs["explanation_epistemic"] > row.alpha
    if row.metric == "accuracy":
        return _percent(correct[~high])
    if row.metric == "discarded":
        return _percent(high)
    baseline = records.get(protocol.config(paper.BASELINE, dataset, seed))
    group = high if row.metric == "baseline_error_high" else ~high
    return None if baseline is None else _percent(~baseline.outputs["correct"][group])


def _percent(flags: np.ndarray) -> float | None:
    return 100 * float(flags.mean()) if len(flags) else None


def _inputs(row: paper.Row) -> str:
    above = row.metric in ("discarded", "baseline_error_high")
    return "all" if row.alpha is None else f"U_E {'>' if above else '≤'} {row.alpha}"


def _notes(table: int, protocol: paper.Protocol, lacks_runs: bool) -> list[str]:
    epochs = {type(config): config.epochs for config in protocol.configs(table)}
    shortened, deviations = [], []
    if protocol.seeds < paper.SEEDS:
        shortened.append(f"at most {count(protocol.seeds, 'seed')} (paper: {paper.SEEDS})")
    elif lacks_runs:
        shortened.append(f"some cells have fewer than the paper's {paper.SEEDS} seeds")
    if ProbPSENNConfig in epochs:
        if epochs[ProbPSENNConfig] != ProbPSENNConfig.epochs:
            length = count(epochs[ProbPSENNConfig], "epoch")
            shortened.append(f"Prob-PSENN trained for {length} (paper: {ProbPSENNConfig.epochs})")
        deviations.append(
            "Prob-PSENN follows its authors' code, not the paper's text, in two points: squared "
            "distances, and REC averaged over pixels."
        )
    if PSENNConfig in epochs:
        length = count(epochs[PSENNConfig], "epoch")
        if epochs[PSENNConfig] < PSENNConfig.epochs:
            shortened.append(f"PSENN trained for {length} (in full: {PSENNConfig.epochs})")
        deviations.append(
            f"PSENN{' (m=15, same seed)' if table == 4 else ''} trains for {length} from Keras's "
            "default initialiser, where Li et al.'s code has 1,500 and N(0, 0.01)."
        )
    if {row.configuration for row in protocol.rows(table)} & own_rows().keys():
        deviations.append("A row of one's own has its own settings.")
    summary = "Mean ± standard deviation over n seeds; a dash where there is nothing to average."
    if shortened:
        summary += f" Shortened protocol: {'; '.join(shortened)}."
    return [summary, *([f"Deviations: {' '.join(deviations)}"] if deviations else [])]


def _collapses(configs: set[Config], records: Mapping[Config, Record]) -> list[str]:
    """A note on those of the runs that report their best epoch, if there are any."""
    curves = [
        records[config].content["history"]["val_accuracy"]
        for config in configs
        if isinstance(config, ProbPSENNConfig) and config.reported_epoch == "best"
    ]
    collapsed = sum(100 * (max(curve) - curve[-1]) > _COLLAPSE for curve in curves)
    note = (
        f"Prob-PSENN reports the epoch with its best validation accuracy. {collapsed} of its "
        f"{count(len(curves), 'run')} ended collapsed, over {_COLLAPSE} points below that."
    )
    return [note] if curves else []
