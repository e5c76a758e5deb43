"""The plot of how far our figures for Table 1 lie from the paper's."""

from typing import Any

from experiments.studies.formats import Table, dataset_title
from experiments.studies.reproduction import paper
from experiments.studies.reproduction.tables import model_title
from prob_psenn_tf.plots import style
from prob_psenn_tf.plots.canvas import Canvas


def draw(canvas: Canvas, table1: Table) -> None:
    canvas.heading("Our accuracy minus the paper's", "grey: the paper's standard deviation")
    names = list(paper.CONFIGURATIONS)
    cells: list[dict[str, Any]] = [dict(cell) for cell in table1.data]
    ends = [abs(c["mean"] - c["paper_mean"]) + (c["std"] or 0) for c in cells if c["n"]]
    reach = 1.15 * max([1.5, *ends])
    for column, dataset in enumerate(paper.DATASETS):
        axes = canvas.axes(2.05 + 1.65 * column, 0.2, 1.5, 2.4)
        axes.axvline(0, color=style.MUTED, linewidth=0.6)
        for cell in (cell for cell in cells if cell["dataset"] == dataset):
            row = names.index(cell["configuration"])
            axes.barh(row, 2 * cell["paper_std"], 0.6, -cell["paper_std"], color="#dddddd")
            if cell["n"]:
                gap = cell["mean"] - cell["paper_mean"]
                axes.errorbar(gap, row, xerr=cell["std"], fmt="o", ms=4, color=style.colour(0))
        axes.set_yticks(range(len(names)), [model_title(n) if not column else "" for n in names])
        axes.set(title=dataset_title(dataset), xlabel="Points", xlim=(-reach, reach))
        axes.set_ylim(len(names) - 0.5, -0.5)
    canvas.advance(2.9)
