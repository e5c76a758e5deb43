"""The paper's protocol: the rows of its tables, their configs and their published figures."""

import csv
import dataclasses
import functools
from importlib import resources
from typing import Any, NamedTuple

from baselines.configs import PSENNConfig
from experiments.studies.rows import own_rows
from prob_psenn_tf import checks
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.training.config import Config, ProbPSENNConfig

DATASETS = ("mnist", "fashion_mnist", "kmnist")
SEEDS = 10

CONFIGURATIONS: dict[str, Config] = {
    **{f"psenn_m{m}": PSENNConfig(num_prototypes=m) for m in (10, 15, 20, 30, 40, 50)},
    "prob_psenn_l5_mlp": ProbPSENNConfig(autoencoder="mlp", latent_dim=5),
    "prob_psenn_l10_mlp": ProbPSENNConfig(autoencoder="mlp"),
    "prob_psenn_l10_cnn": ProbPSENNConfig(),
    "prob_psenn_l10_mlp_aug": ProbPSENNConfig(autoencoder="mlp", augment=True),
    "prob_psenn_l10_cnn_aug": ProbPSENNConfig(augment=True),
}

CLIPPED: dict[str, Any] = {"int_floor": -1.0, "reported_epoch": "last"}
"""Prob-PSENN as its authors' code trains it. The tables follow their text, which clips nothing."""

BASELINE = "psenn_m15"
"""The PSENN of Table 4. The paper names no m, and 15 is Li et al.'s default."""


def configurations() -> dict[str, Config]:
    """The paper's rows, then those of one's own."""
    for name in own_rows():
        checks.not_taken(name, CONFIGURATIONS)
    return CONFIGURATIONS | own_rows()


class Row(NamedTuple):
    table: int
    configuration: str
    alpha: float | None
    metric: str


@functools.cache
def published() -> dict[tuple[Row, str], tuple[float, float]]:
    """The mean and standard deviation in the paper, by row and dataset."""
    text = resources.files(__package__).joinpath("paper_tables.csv").read_text()
    cells = {}
    for line in csv.DictReader(text.splitlines()):
        alpha = float(line["alpha"]) if line["alpha"] else None
        row = Row(int(line["table"]), line["configuration"], alpha, line["metric"])
        cells[row, line["dataset"]] = float(line["paper_mean"]), float(line["paper_std"])
    return cells


@dataclasses.dataclass(frozen=True)
class Protocol:
    """The part of the grid to run. The defaults are all of it."""

    datasets: tuple[str, ...] = DATASETS
    configurations: tuple[str, ...] = dataclasses.field(
        default_factory=lambda: tuple(configurations())
    )
    seeds: int = SEEDS
    epochs: int | None = None
    psenn_epochs: int | None = None

    def __post_init__(self) -> None:
        if not self.datasets:
            raise InputError("--datasets is empty. Name at least one.")
        for name in set(self.configurations) - set(configurations()):
            raise InputError(
                f"No row is named {name!r}. Choose from {', '.join(configurations())}."
            )

    def rows(self, table: int) -> list[Row]:
        every = list(dict.fromkeys(row for row, _ in published() if row.table == table))
        # A row of one's own is measured as the MLP's is. Tables 2 to 4 need its U_E.
        pattern = [row for row in every if row.configuration == "prob_psenn_l10_mlp"]
        papers = {row.configuration for row, _ in published()}
        for name, config in configurations().items():
            if name not in papers and (table == 1 or isinstance(config, ProbPSENNConfig)):
                every += [row._replace(configuration=name) for row in pattern]
        rows = [row for row in every if row.configuration in self.configurations]
        if not rows:
            names = ", ".join(dict.fromkeys(row.configuration for row in every))
            raise InputError(f"--configurations names no row of Table {table}, which has {names}.")
        return rows

    def config(self, configuration: str, dataset: str, seed: int = 0) -> Config:
        config = configurations()[configuration]
        own = self.psenn_epochs if isinstance(config, PSENNConfig) else None
        epochs = own or self.epochs or config.epochs
        return dataclasses.replace(config, dataset=dataset, seed=seed, epochs=epochs)

    def configs(self, table: int) -> list[Config]:
        """The table's runs, seed by seed, so that every cell gets a first figure early."""
        rows = sorted(self.rows(table), key=lambda row: row.configuration.startswith("psenn"))
        names = dict.fromkeys(row.configuration for row in rows)  # The baselines come last.
        return [
            self.config(name, dataset, seed)
            for seed in range(self.seeds)
            for name in [*names, *([BASELINE] if table == 4 else [])]
            for dataset in self.datasets
        ]
