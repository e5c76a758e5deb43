"""The project's own evidence: the records in results/, and everything that is made from them."""

import dataclasses
import re
from collections.abc import Mapping
from pathlib import Path

from baselines.configs import PSENNConfig
from experiments.runs import environment, store
from experiments.studies import grids, measurements
from experiments.studies.formats import Table
from experiments.studies.recommended import tables as recommended_tables
from experiments.studies.reproduction import agreement, clipping, margins, paper, tables
from prob_psenn_tf import files
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.migrations import runs as migrations
from prob_psenn_tf.training.config import Config

_KEPT_OUTPUTS = {"correct": "bool", "explanation_epistemic": "float32"}
"""All that Tables 1-4 need, and its type. In float64 a record would be nearly twice as large."""

_HEADLINE = ("psenn_m15", "prob_psenn_l10_mlp", "prob_psenn_l10_cnn")
_HEADLINE_NOTE = "Mean ± standard deviation over n seeds, on a CPU. The paper has ten seeds."

PSENN_LENGTHS = grids.Grid(
    {"model": "psenn", "dataset": "kmnist"}, {"epochs": (50, PSENNConfig.epochs, 300)}
)

_SWEEPS = {
    "psenn_length": PSENN_LENGTHS,
    "literal_reading": grids.Grid(
        {"dataset": "fashion_mnist", "epochs": 5, "reported_epoch": "last"},
        {"rec_reduction": ("mean", "sum"), "distance": ("squared", "euclidean")},
    ),
    "literal_full_length": grids.Grid(
        {"dataset": "fashion_mnist", "reported_epoch": "last"}
        | {"rec_reduction": "sum", "distance": "euclidean"},
        {"rec_weight": (10.0, 2.5)},
    ),
    "precision": grids.Grid(
        {"dataset": "fashion_mnist"},
        {"autoencoder": ("mlp", "cnn"), "precision": ("float32", "bfloat16")},
    ),
    "senn_lambda": grids.Grid(
        {"model": "senn", "dataset": "mnist"}, {"robustness_weight": (0.0, 0.01, 0.1, 1.0)}
    ),
}

_BLOCK = re.compile(r"(<!-- table: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)


def add(workdir: Path, results: Path) -> int:
    """Copies the workdir's finished records that `results` lacks, without weights."""
    added = 0
    for record in _read_all(workdir):
        run = store.run_in(results, record.config, record.fingerprint)
        if not run.folder.exists() and not migrations.is_retired(record.content):
            kept = {name: v for name, v in record.outputs.items() if name in _KEPT_OUTPUTS}
            outputs = {name: v.astype(_KEPT_OUTPUTS[name]) for name, v in kept.items()}
            content = record.content | run.recipe()
            content["environment"]["command"] = environment.command(record.config)
            for key in ("dataset_path", "data_dir", "recipe"):
                content.pop(key, None)
            store.write_record(run.folder, content, outputs)
            (run.folder / files.LEDGER).unlink()  # Nothing replaces a published record.
            added += 1
    for name in measurements.TABLES:
        if (workdir / f"{name}.json").exists():
            measurements.merge(workdir / f"{name}.json", results / f"{name}.json")
    return added


def read(results: Path) -> dict[Config, store.Record]:
    records: dict[Config, store.Record] = {}
    for record in _read_all(results):
        if (twin := records.setdefault(record.config, record)) is not record:
            raise InputError(f"{twin.folder} and {record.folder} have one config. Remove one.")
    return records


def build(results: Path) -> dict[str, Table]:
    """Every published table, by name."""
    records = read(results)
    protocol = paper.Protocol()

    built = [tables.build(number, protocol, records) for number in tables.TITLES]
    built += [margins.build(built[0]), clipping.worth(records)]
    built += [agreement.build(records)]
    headline = tables.build(1, dataclasses.replace(protocol, configurations=_HEADLINE), records)
    built += [
        dataclasses.replace(
            headline, name="headline", title="Test accuracy (%)", notes=[_HEADLINE_NOTE]
        )
    ]
    built += [grids.build(grid, records, name) for name, grid in _SWEEPS.items()]
    for name in measurements.TABLES:
        if (results / f"{name}.json").exists():
            built += measurements.tables(results / f"{name}.json")
    if (results / "compare.json").exists():
        built += recommended_tables.results(measurements.read(results / "compare.json"))
    return {table.name: table for table in built}


def with_tables(page: str, built: Mapping[str, Table]) -> str:
    """Fills each `<!-- table: NAME -->` ... `<!-- end -->` block of a Markdown page."""

    def filled(match: re.Match[str]) -> str:
        table = built[match[2]]  # The report states the deviations once, in words of its own.
        notes = [note for note in table.notes if not note.startswith("Deviations:")]
        return match[1] + dataclasses.replace(table, notes=notes).markdown() + match[3]

    return _BLOCK.sub(filled, page)


def pages(root: Path) -> list[Path]:
    return [*root.glob("README.md"), *sorted(root.glob("docs/**/*.md"))]


def _read_all(workdir: Path) -> list[store.Record]:
    if not (workdir / "runs").is_dir():
        raise FileNotFoundError(f"There is no {workdir / 'runs'}. Check the path.")
    records = map(store.read_record, sorted((workdir / "runs").iterdir()))
    return [record for record in records if record]
