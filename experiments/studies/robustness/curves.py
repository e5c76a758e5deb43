"""The plot of how each score responds to an attack and to distortions."""

from experiments.studies.comparison.tables import MODELS as TITLES
from experiments.studies.formats import Lines, dataset_title
from experiments.studies.lines import in_order
from experiments.studies.robustness.tables import MODELS
from prob_psenn_tf.plots import style
from prob_psenn_tf.plots.canvas import Canvas, Figure, stacked

_CHANGES = {
    "attack": "Attack's size",
    "noise": "Noise",
    "blur": "Blur",
    "rotation": "Rotation",
}
_PANELS = {
    "accuracy": "Accuracy",
    "raised:total": "Total",
    "raised:aleatoric": "Aleatoric",
    "raised:epistemic": "Epistemic",
    "raised:explanation_aleatoric": "U_A",
    "raised:explanation_epistemic": "U_E",
    "raised:novelty": "Novelty",
}


def figures(lines: Lines) -> dict[str, Figure]:
    """One for each dataset, by its file's name."""
    labels = dict.fromkeys(line["label"] for line in lines)
    return {
        f"robustness_{label}": _figure([x for x in lines if x["label"] == label])
        for label in labels
    }


def _figure(lines: Lines) -> Figure:
    return stacked(lambda canvas: _draw(canvas, lines))


def _draw(canvas: Canvas, lines: Lines) -> None:
    title = (
        f"{dataset_title(lines[0]['label'])}: accuracy, and the share that each score sets aside"
    )
    canvas.heading(title, "in %")
    for row, (change, name) in enumerate(_CHANGES.items()):
        for column, (metric, heading) in enumerate(_PANELS.items()):
            axes = canvas.axes(0.42 + 0.935 * column, 0.42 + 1.15 * row, 0.8, 0.78)
            for line in in_order(lines, MODELS):
                points = [p for p in line["metrics"]["changes"] if p["change"] == change]
                index = MODELS.index(line["name"])
                colour, dashes = style.colour(index), style.LINES[index % len(style.LINES)]
                values = [point[metric] for point in points if metric in point]
                axes.plot(values, label=TITLES[line["name"]], c=colour, ls=dashes, clip_on=False)
            levels = [f"{point['level']:g}" for point in points]
            axes.set_xticks(range(len(levels)), levels, size=5.5, rotation=90 * (len(levels) > 5))
            axes.set_yticks((0, 50, 100), ("0", "50", "100") if not column else ())
            axes.set(xlim=(0, len(levels) - 1), ylim=(0, 100), title="" if row else heading)
            if not column:
                axes.set_ylabel(name, labelpad=0)
            if not (row or column):
                axes.legend(ncols=len(lines), loc="lower left", bbox_to_anchor=(0, 1.22))
    canvas.advance(0.3 + 1.15 * len(_CHANGES))
