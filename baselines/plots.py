"""The pictures of the baselines' explanations."""

import math

import numpy as np

from baselines.explanations import ConceptExplanation, PointExplanation
from prob_psenn_tf.plots import style
from prob_psenn_tf.plots.canvas import MARGIN, WIDTH, Canvas, show
from prob_psenn_tf.plots.explanations import draw_heading, draw_input

_MAX_CONCEPTS = 12


def draw_prototypes(canvas: Canvas, explanation: PointExplanation) -> None:
    """Figs. 5, 11 and 15: every prototype, nearest first. The predicted class's are framed."""
    count = len(explanation.prototypes)
    draw_heading(canvas, "PSENN", explanation, f"{count} fixed prototypes: class and distance")
    draw_input(canvas, explanation)
    columns, left = (8 if count <= 24 else 10), 2.3
    pitch = (WIDTH - MARGIN - left + 0.06) / columns
    for index, prototype in enumerate(explanation.prototypes):
        x, y = left + index % columns * pitch, 0.05 + index // columns * (pitch + 0.23)
        frame = style.colour(0) if prototype.label == explanation.label else None
        axes = canvas.picture(x, y, pitch - 0.06, prototype.image, explanation.value_range, frame)
        name = style.short(explanation.class_names[prototype.label], 11)
        axes.set_xlabel(f"{name}\n{prototype.distance:.3g}", size=6 if columns == 8 else 5.5)
    canvas.advance(max(1.2, math.ceil(count / columns) * (pitch + 0.23) + 0.05))


def draw_concepts(canvas: Canvas, explanation: ConceptExplanation) -> None:
    """Each concept's contribution to the predicted class, beside the images that ground it."""
    shown, grounding = explanation.ranking[:_MAX_CONCEPTS], explanation.grounding
    values = explanation.contributions[:, explanation.label]
    note = f"logit {values.sum():.2f}; {len(shown)} of {len(values)} concepts"
    draw_heading(canvas, "SENN", explanation, note)
    row = 0.2 if grounding is None else 0.32
    if explanation.image.ndim > 1:
        draw_input(canvas, explanation, side=0.8)

    axes = canvas.axes(2.6, 0.2, 4.2 if grounding is None else 1.3, row * len(shown))
    colours = [style.colour(int(value < 0)) for value in values[shown]]
    axes.barh(range(len(shown)), values[shown], 0.6, color=colours)
    axes.axvline(0, color=style.MUTED, linewidth=0.6)
    names = [style.short(explanation.concept_names[k], 28) for k in shown]
    axes.set_yticks(range(len(shown)), names)
    axes.set(ylim=(len(shown) - 0.5, -0.5), title="Contribution", xlabel="Relevance times concept")
    if grounding is not None:
        for index, k in enumerate(shown):
            strip = canvas.axes(4.1, 0.22 + index * row, 2.8, row - 0.04)
            show(strip, np.concatenate(grounding[k], axis=1), explanation.value_range)
            strip.spines[:].set_visible(False)
            strip.set_title("" if index else "Training images that activate it most")
    canvas.advance(max(1.0, 0.5 + row * len(shown)))
