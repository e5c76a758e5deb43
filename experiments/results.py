"""Rebuilds the published tables from the records in results/. Run it in a checkout.

  prob-psenn results
  prob-psenn results --add_from=workdir

Writes results/tables/, the plots beside it, and the copies of those tables in README.md and docs/.
"""

from pathlib import Path

from absl import flags

from experiments.shell import cli
from experiments.studies import measurements, published
from experiments.studies.formats import Table
from prob_psenn_tf import files

FLAGS = flags.FLAGS


def define_flags() -> None:
    flags.DEFINE_string("add_from", None, "First add the finished records of this workdir.")


def main(_: list[str]) -> None:
    results = Path("results")
    if FLAGS.add_from:
        print(f"Added {published.add(Path(FLAGS.add_from), results)} records.")
    built = published.build(results)
    # All are removed and the ledger begun again, so that it lists only today's tables.
    files.check(*(old := list(results.glob("tables/[!.]*"))))
    for path in (*old, results / "tables" / files.LEDGER):
        path.unlink(missing_ok=True)
    for table in built.values():
        table.write(results / "tables")
    for page in published.pages(Path()):
        text = page.read_text(encoding="utf-8")
        if (filled := published.with_tables(text, built)) != text:
            files.write_text(page, filled, force=True)  # Only its marked tables change.
    _draw_plots(results, built["table1"])
    print(f"Rebuilt {len(built)} tables in {results / 'tables'}")


def _draw_plots(results: Path, table1: Table) -> None:
    from experiments.studies.reproduction import differences, training_length
    from experiments.studies.robustness import curves
    from prob_psenn_tf.plots.canvas import stacked

    figures = {"differences": stacked(lambda canvas: differences.draw(canvas, table1))}
    records = published.read(results)
    runs = [records[config] for config in published.PSENN_LENGTHS.configs() if config in records]
    if runs:
        figures["psenn_length"] = stacked(lambda canvas: training_length.draw(canvas, runs))
    if (path := results / "robustness.json").exists():
        figures |= curves.figures(measurements.read(path))
    for name, figure in figures.items():
        figure.savefig(results / f"{name}.png", metadata={"Software": None})


if __name__ == "__main__":
    cli.run(main, define_flags)
