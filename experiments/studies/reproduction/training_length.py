"""The plot of how PSENN's accuracy depends on the length of its training."""

from collections.abc import Sequence

from baselines.configs import PSENNConfig
from experiments.runs.store import Record
from experiments.studies.formats import dataset_title
from experiments.studies.reproduction import paper
from experiments.studies.reproduction.tables import model_title
from prob_psenn_tf.plots import style
from prob_psenn_tf.plots.canvas import Canvas

_SKIPPED = 10
"""The first epochs would stretch the axis until the later gains could not be seen."""


def draw(canvas: Canvas, records: Sequence[Record]) -> None:
    """`records` are of runs that differ only in their epochs, shortest first."""
    longest = records[-1]
    dataset, lengths = longest.config.dataset, [record.config.epochs for record in records]
    title = f"{model_title(paper.BASELINE)} on {dataset_title(dataset)}, by length of training"
    canvas.heading(title, f"seed {longest.config.seed}")

    curve = canvas.axes(0.55, 0.2, 3.9, 1.9)
    accuracies = [100 * share for share in longest.content["history"]["val_accuracy"]]
    epochs = range(1, len(accuracies) + 1)
    curve.plot(epochs[_SKIPPED:], accuracies[_SKIPPED:], color=style.colour(0), linewidth=0.9)
    stop = PSENNConfig.epochs
    curve.axvline(stop, color=style.MUTED, linewidth=0.6, linestyle=style.LINES[1])
    curve.text(stop, 0.03, " Table 1 stops here", transform=curve.get_xaxis_transform())
    curve.set(title="Validation accuracy (%)", xlabel="Epoch", xlim=(0, lengths[-1]))

    ends = canvas.axes(5.05, 0.2, 1.75, 1.9)
    mean, std = paper.published()[paper.Row(1, paper.BASELINE, None, "accuracy"), dataset]
    ends.axhspan(mean - std, mean + std, color="#dddddd")
    ends.text(-0.45, mean, "Paper", va="center")
    ends.plot([record.metrics["test_accuracy"] for record in records], "o", color=style.colour(0))
    ends.set_xticks(range(len(records)), map(str, lengths))
    ends.set(title="Test accuracy (%)", xlabel="Epochs trained", xlim=(-0.5, len(records) - 0.5))
    ends.margins(y=0.15)
    canvas.advance(2.4)
