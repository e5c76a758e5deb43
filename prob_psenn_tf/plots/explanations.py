"""The picture of one explanation (Figs. 5, 8, 12 and 16)."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from scipy.special import softmax

from prob_psenn_tf.plots import style
from prob_psenn_tf.plots.canvas import MARGIN, WIDTH, Canvas
from prob_psenn_tf.uncertainty import density

_COLUMNS = 9
_PITCH = (WIDTH - 2 * MARGIN + 0.09) / _COLUMNS
_ROW = _PITCH + 0.36


def draw(canvas: Canvas, explanation: Any) -> None:
    u = explanation.uncertainty
    note = (
        f"ambiguity {u.explanation_aleatoric:.2f} (Eq. 3), "
        f"unfamiliarity {u.explanation_epistemic:.2f} (Eq. 4)"
    )
    draw_heading(canvas, "Prob-PSENN", explanation, note)
    if decision := explanation.decision:
        canvas.text(
            MARGIN, 0, decision.sentence(), weight="bold" if decision.abstain else "normal", size=7
        )
        canvas.advance(0.18)
    draw_input(canvas, explanation)
    classes = [explanation.label, *explanation.rivals]
    names = [style.short(explanation.class_names[label], 13) for label in classes]
    _densities(canvas.axes(2.3, 0.2, 2.15, 0.95), explanation.distances[:, classes].T)
    probabilities = softmax(-explanation.distances, axis=1)[:, classes].T
    _spread(canvas.axes(5.55, 0.2, 1.3, 0.95), probabilities, names)
    canvas.advance(1.58)

    _strip(canvas, explanation, explanation.evidence, 0, f"Evidence: nearest of {names[0]}", 0)
    column = _COLUMNS - len(explanation.other_forms)
    _strip(canvas, explanation, explanation.other_forms, column, "Other forms: farthest", 0)
    canvas.advance(_ROW)
    for rank, label in enumerate(explanation.rivals, 1):
        prototypes = [p for p in explanation.counter_arguments if p.label == label]
        column = (rank - 1) * _COLUMNS // len(explanation.rivals)
        _strip(canvas, explanation, prototypes, column, f"Against: nearest of {names[rank]}", rank)
    canvas.advance(_ROW - 0.05)


def draw_heading(canvas: Canvas, model: str, answer: Any, note: str = "") -> None:
    name = style.short(answer.class_name, 18)
    canvas.heading(f"{model} predicts {name}, p = {answer.probability:.2f}", note)


def draw_input(canvas: Canvas, answer: Any, side: float = 0.95) -> None:
    """The input as the model saw it, and its reconstruction."""
    for index, title in enumerate(("Input", "Reconstruction")):
        image = (answer.image, answer.reconstruction)[index]
        axes = canvas.picture(MARGIN + index * (side + 0.08), 0.2, side, image, answer.value_range)
        axes.set_title(title)


def _densities(axes: Axes, distances: np.ndarray) -> None:
    for rank, samples in enumerate(distances.astype(float)):
        h = density.bandwidth(samples)
        low, high = density.support(samples, h)
        grid = np.linspace(max(low[0], 0), high[0], 200)
        curve = density.kde(samples, h, grid).numpy()
        axes.plot(grid, curve, color=style.colour(rank), linestyle=style.LINES[rank])
        axes.fill_between(grid, curve, color=style.colour(rank), alpha=0.12, linewidth=0)
    axes.set(title="Density of distances", xlabel="Distance to a class's prototypes", yticks=[])
    axes.set_ylim(bottom=0)
    axes.spines["left"].set_visible(False)


def _spread(axes: Axes, probabilities: np.ndarray, names: Sequence[str]) -> None:
    """One box per class. The class names, with a stretch of line, are also the densities' key."""
    for rank, values in enumerate(probabilities):
        line: style.Options = {"color": style.colour(rank), "linewidth": 1}
        parts: style.Options = dict.fromkeys(
            ("boxprops", "whiskerprops", "capprops", "medianprops"), line
        )
        box: style.Options = {
            "positions": [rank],
            "widths": 0.6,
            "whis": (0, 100),
            "orientation": "horizontal",
        }
        axes.boxplot(values, **box, **parts)
        axes.plot(values.mean(), rank, "o", color=style.colour(rank), markersize=3)
        key: style.Options = {
            "color": style.colour(rank),
            "linestyle": style.LINES[rank],
            "clip_on": False,
        }
        axes.plot([-0.2, -0.04], [rank, rank], transform=axes.get_yaxis_transform(), **key)
    axes.set_yticks(range(len(names)), names)
    axes.tick_params(axis="y", length=0, pad=22)
    axes.set(xlim=(-0.04, 1.04), ylim=(len(names) - 0.5, -0.5), xticks=[0, 0.5, 1])
    axes.set(title="Spread over the sets", xlabel="Probability (dot: mean)")


def _strip(
    canvas: Canvas,
    answer: Any,
    prototypes: Sequence[Any],
    column: int,
    title: str,
    rank: int,
) -> None:
    for index, prototype in enumerate(prototypes):
        x = MARGIN + column * _PITCH + index * (_PITCH - 0.03)
        if index == 0:
            canvas.text(x, 0.11, title, va="baseline")
        image, colour = prototype.image, style.colour(rank)
        axes = canvas.picture(x, 0.19, _PITCH - 0.09, image, answer.value_range, colour)
        axes.set_xlabel(f"d = {prototype.distance:.3g}", size=7)
