"""Lays out a Prob-PSENN's explanation: the answer, why, why not, and then the statistics."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from prob_psenn_tf.explain.answer import Prototype
from prob_psenn_tf.explain.explainer import NEIGHBOURS, Example
from prob_psenn_tf.explain.explanation import Explanation
from prob_psenn_tf.plots import explanations as panels
from prob_psenn_tf.plots import style
from prob_psenn_tf.plots.canvas import Canvas
from prob_psenn_tf.plots.explanations import COLUMNS, Tile

_SIDE = 1.296


def draw(canvas: Canvas, e: Explanation, ours: bool) -> None:
    """Without `ours`, only what the paper shows is drawn."""
    classes = [e.label, *e.rivals]
    names = [style.short(e.class_names[label], 16) for label in classes]
    panels.draw_heading(canvas, "Prob-PSENN", e.class_name, e.probability)
    for line in e.decided():
        panels.draw_line(canvas, line, bold=line.startswith("Abstains"))
    if ours and e.warning:
        panels.draw_line(canvas, e.warning, bold=True)
    if ours and (note := e.missing_examples):
        panels.draw_line(canvas, note)
    if e.has_pictures:
        _input(canvas, e, names, ours)
    rows = [_prototypes, _neighbours] if ours and e.neighbours else [_prototypes]
    for row in reversed(rows) if e.warning else rows:
        row(canvas, e, names)

    u = e.uncertainty
    note = f"ambiguity {u.explanation_aleatoric:.2f} (Eq. 3), "
    canvas.advance(0.05)
    canvas.heading("How sure", f"{note}unfamiliarity {u.explanation_epistemic:.2f} (Eq. 4)")
    panels.draw_statistics(canvas, e.distances, classes, names)


def _input(canvas: Canvas, e: Explanation, names: Sequence[str], ours: bool) -> None:
    columns = iter(range(5))

    def add(title: str, tile: Tile) -> Axes:
        return panels.draw_titled(canvas, next(columns), title, tile, e.value_range, _SIDE)

    add("Input", Tile(e.image))
    if ours:
        key = f"blue: {names[0]}\norange: {names[1]}"
        panels.overlay(add("Where it looked", Tile(e.image, key)), e.heat_map)
    if e.reconstruction is not None:
        add("Reconstruction", Tile(e.reconstruction))
    if ours:
        other = e.counterfactual
        name = style.short(e.class_names[other.label], 16)
        if other.source is not None:
            add("Nearest other answer", Tile(other.image, name, other.source))
        elif other.label != e.label and other.image is not None and e.reconstruction is not None:
            add("Nearest other answer", Tile(other.image, f"would be {name}"))
            change = np.atleast_3d(e.reconstruction - other.image).mean(axis=-1)
            key = "blue: darker\norange: lighter"
            panels.overlay(add("What changes", Tile(other.image, key)), change)
    canvas.advance(_SIDE + (0.55 if ours else 0.32))


def _prototypes(canvas: Canvas, e: Explanation, names: Sequence[str]) -> None:
    if e.evidence[0].source is not None:
        note = "Each prototype is shown by the training example that is nearest to it."
        panels.draw_line(canvas, note)
    column = COLUMNS - len(e.other_forms)
    strips = [
        (f"Evidence for {names[0]}: nearest prototypes", 0, 0, _tiles(e.evidence)),
        ("Other forms", 0, column, _tiles(e.other_forms)),
    ]
    panels.draw_strips(canvas, strips, e.value_range)
    strips = [
        (f"Against: {names[rank]}", rank, (rank - 1) * COLUMNS // len(e.rivals), tiles)
        for rank, label in enumerate(e.rivals, 1)
        if (tiles := _tiles([p for p in e.counter_arguments if p.label == label]))
    ]
    panels.draw_strips(canvas, strips, e.value_range)


def _neighbours(canvas: Canvas, e: Explanation, names: Sequence[str]) -> None:
    strips = [
        (f"Nearest training examples of {names[rank]}", rank, rank * (NEIGHBOURS + 1), tiles)
        for rank, label in enumerate((e.label, e.rivals[0]))
        if (tiles := _tiles([n for n in e.neighbours if n.label == label]))
    ]
    panels.draw_strips(canvas, strips, e.value_range)


def _tiles(shown: Sequence[Prototype | Example]) -> list[Tile]:
    return [Tile(one.image, f"d = {one.distance:.3g}", one.source) for one in shown]
