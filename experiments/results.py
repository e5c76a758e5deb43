"""Rebuilds the published tables from the records in results/. Run it in a checkout.

  prob-psenn results
  prob-psenn results --add_from=workdir

Writes results/tables/, and the copies of those tables in README.md and docs/.
"""

from pathlib import Path

from absl import flags

from experiments import cli
from experiments.reports import published
from experiments.runs import files, runtime

FLAGS = flags.FLAGS


def define_flags() -> None:
    flags.DEFINE_string("add_from", None, "First add the finished records of this workdir.")


def main(_: list[str]) -> None:
    results = Path("results")
    if FLAGS.add_from:
        print(f"Added {published.add(Path(FLAGS.add_from), results)} records.")
    built = published.build(results)
    for stale in results.glob("tables/*"):
        stale.unlink()
    for table in built.values():
        table.write(results / "tables")
    for page in published.pages(Path()):
        files.write_text(page, published.with_tables(page.read_text(encoding="utf-8"), built))

    runtime.start()  # The plotting style is the library's.
    from experiments.reports import differences
    from prob_psenn_tf.plots.canvas import stacked

    figure = stacked(lambda canvas: differences.draw(canvas, built["table1"]))
    figure.savefig(results / "differences.png", metadata={"Software": None})
    print(f"Rebuilt {len(built)} tables in {results / 'tables'}")


if __name__ == "__main__":
    define_flags()
    cli.run(main)
