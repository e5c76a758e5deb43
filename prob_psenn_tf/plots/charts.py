"""Charts of a model's behaviour on many inputs."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from prob_psenn_tf.plots import style
from prob_psenn_tf.plots.canvas import WIDTH, Canvas


def draw_unfamiliarity(
    canvas: Canvas, groups: Mapping[str, tuple[np.ndarray, np.ndarray]], examples: int = 4
) -> None:
    """A histogram and the extremes of two named (0-255 images, U_E), sorted by U_E (Fig. 7)."""
    for index, (name, (images, scores)) in enumerate(groups.items()):
        x = 0.6 + index * 3.45
        axes = canvas.axes(x, 0.2, 2.8, 1.4)
        axes.hist(scores, 20, range=(0, 1), color=style.colour(index), edgecolor="white")
        axes.set(title=name, xlabel="Epistemic explanation uncertainty (Eq. 4)", ylabel="Images")
        order = np.arange(len(scores))
        for row, title in enumerate(("Lowest", "Highest")):
            for column, chosen in enumerate((order, order[::-1])[row][:examples]):
                picture = canvas.picture(x + column * 0.72, 2.1 + row * 0.85, 0.64, images[chosen])
                picture.set_xlabel(f"{scores[chosen]:.3f}", size=7)
                picture.set_ylabel("" if column else title)
    canvas.advance(3.75)


def draw_confusion(canvas: Canvas, confusion: np.ndarray, class_names: Sequence[str]) -> None:
    """Shaded by the share of each true class; with the counts where they fit."""
    count = len(class_names)
    names = [style.short(name) for name in class_names]
    side, size = min(5.4, max(1.6, 0.38 * count)), min(7.0, 300 / count)
    axes = canvas.axes((WIDTH - side) / 2 + 0.3, 0, side, side)
    shares = confusion / np.maximum(confusion.sum(axis=1, keepdims=True), 1)
    axes.imshow(np.sqrt(shares), cmap="Blues", vmin=0, vmax=1)  # The root brings out rare errors.
    longest = max(map(len, names))
    axes.set_xticks(range(count), names, rotation=90 if longest > 3 else 0, size=size)
    axes.set_yticks(range(count), names, size=size)
    axes.set(xlabel="Predicted class", ylabel="True class")
    for row, column in zip(*np.nonzero(confusion if count <= 16 else [[]]), strict=True):
        colour = "white" if shares[row, column] > 0.4 else style.INK
        text = str(confusion[row, column])
        axes.text(column, row, text, ha="center", va="center", size=7, color=colour)
    canvas.advance(side + 0.3 + (0.06 * longest if longest > 3 else 0))


def draw_learning_curves(canvas: Canvas, history: Mapping[str, Sequence[float]]) -> None:
    """Each quantity in a Keras history, on the training and on the validation split."""
    names = sorted((n for n in history if f"val_{n}" in history), key=lambda n: n != "loss")
    names.sort(key=lambda name: name != "accuracy")
    for index, name in enumerate(names):
        axes = canvas.axes(0.5 + index % 3 * 2.25, 0.2 + index // 3 * 1.7, 1.8, 1.1)
        curves = {"training": history[name], "validation": history[f"val_{name}"]}
        _curves(axes, np.arange(len(history[name])) + 1, curves, legend=index == 0)
        axes.set(title=name.capitalize() if len(name) > 3 else name.upper(), xlabel="Epoch")
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
    canvas.advance(-(-len(names) // 3) * 1.7 - 0.05)


def draw_coverage(canvas: Canvas, accuracies: Mapping[str, np.ndarray]) -> None:
    """Curves from `metrics.accuracy_by_coverage`, from 20% on: below that they are noise."""
    axes = canvas.axes(1.5, 0.05, 4.2, 2.0)
    count = len(next(iter(accuracies.values())))
    curves = {name: 100 * values[count // 5 :] for name, values in accuracies.items()}
    _curves(axes, 100 * np.arange(count // 5 + 1, count + 1) / count, curves, legend=True)
    axes.set(xlabel="Inputs answered, least uncertain first (%)", ylabel="Accuracy on them (%)")
    axes.set_ylim(top=min(axes.get_ylim()[1], 100.3))
    canvas.advance(2.35)


def _curves(
    axes: Axes, x: np.ndarray, curves: Mapping[str, Sequence[float] | np.ndarray], legend: bool
) -> None:
    for index, (name, y) in enumerate(curves.items()):
        line: style.Options = {"color": style.colour(index), "linestyle": style.LINES[index]}
        axes.plot(x, y, label=name, marker="." if len(x) < 4 else "", **line)
    if legend:
        axes.legend()
