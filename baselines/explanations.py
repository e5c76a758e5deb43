"""What the baselines' explanations hold, and how they read and look."""

import dataclasses
import math

import numpy as np

from prob_psenn_tf.explain.answer import Answer, Prototype
from prob_psenn_tf.plots import style
from prob_psenn_tf.plots.canvas import Canvas, show
from prob_psenn_tf.plots.explanations import Tile, draw_heading, draw_line, draw_titled
from prob_psenn_tf.plots.sheet import MARGIN, WIDTH

_MAX_CONCEPTS = 12


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class PointExplanation(Answer):
    """A PSENN's m prototypes, nearest first, each labelled with the class the model gives it."""

    prototypes: tuple[Prototype, ...]

    def sentences(self) -> list[str]:
        nearest = (
            f'"{self.class_names[p.label]}" at distance {p.distance:.3g}'
            for p in self.prototypes[:3]
        )
        return [*super().sentences(), f"The nearest prototypes are {', '.join(nearest)}."]

    def draw(self, canvas: Canvas) -> None:
        """Figs. 5, 11 and 15: every prototype, nearest first. The predicted class's are framed."""
        count = len(self.prototypes)
        draw_heading(
            canvas,
            "PSENN",
            self.class_name,
            self.probability,
            f"{count} fixed prototypes: class and distance",
        )
        _draw_input(canvas, self, 0.95)
        columns, left = (8 if count <= 24 else 10), 2.3
        pitch = (WIDTH - MARGIN - left + 0.06) / columns
        for index, prototype in enumerate(self.prototypes):
            x, y = left + index % columns * pitch, 0.05 + index // columns * (pitch + 0.23)
            frame = style.colour(0) if prototype.label == self.label else None
            assert prototype.image is not None
            axes = canvas.picture(x, y, pitch - 0.06, prototype.image, self.value_range, frame)
            name = style.short(self.class_names[prototype.label], 11)
            axes.set_xlabel(f"{name}\n{prototype.distance:.3g}", size=6 if columns == 8 else 5.5)
        canvas.advance(max(1.2, math.ceil(count / columns) * (pitch + 0.23) + 0.05))


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class ConceptExplanation(Answer):
    """A SENN's logits, taken apart.

    Attributes:
        concepts: h(x), [k].
        relevances: theta(x), [k, c].
        concept_names: One for each concept.
        grounding: The training images that activate each concept most, [k, n, H, W, C]; `None`
            when the concepts are the raw features.
        note: Where those images are, if the model's file left them out.
    """

    concepts: np.ndarray
    relevances: np.ndarray
    concept_names: tuple[str, ...]
    grounding: np.ndarray | None
    note: str | None

    @property
    def contributions(self) -> np.ndarray:
        """[k, c]. Their sum over the concepts is the logits."""
        return self.relevances * self.concepts[:, None]

    @property
    def ranking(self) -> np.ndarray:
        """The concepts, by the size of their contribution to the predicted class."""
        return np.argsort(-np.abs(self.contributions[:, self.label]), kind="stable")

    def sentences(self) -> list[str]:
        own = self.contributions[:, self.label]
        parts = (f"{self.concept_names[k]} ({own[k]:+.2f})" for k in self.ranking[:3])
        return [
            *super().sentences(),
            f"Its logit, {own.sum():.2f}, comes mostly from {', '.join(parts)}.",
            *filter(None, [self.note]),
        ]

    def draw(self, canvas: Canvas) -> None:
        """Each concept's contribution to the predicted class, beside the images that ground it."""
        shown, grounding = self.ranking[:_MAX_CONCEPTS], self.grounding
        values = self.contributions[:, self.label]
        note = f"logit {values.sum():.2f}; {len(shown)} of {len(values)} concepts"
        draw_heading(canvas, "SENN", self.class_name, self.probability, note)
        draw_line(canvas, self.note or "")
        row = 0.2 if grounding is None else 0.32
        if self.image.ndim > 1:
            _draw_input(canvas, self, 0.8)

        axes = canvas.axes(2.6, 0.2, 4.2 if grounding is None else 1.3, row * len(shown))
        colours = [style.colour(int(value < 0)) for value in values[shown]]
        axes.barh(range(len(shown)), values[shown], 0.6, color=colours)
        axes.axvline(0, color=style.MUTED, linewidth=0.6)
        names = [style.short(self.concept_names[k], 28) for k in shown]
        axes.set_yticks(range(len(shown)), names)
        axes.set(
            ylim=(len(shown) - 0.5, -0.5), title="Contribution", xlabel="Relevance times concept"
        )
        if grounding is not None:
            for index, k in enumerate(shown):
                strip = canvas.axes(4.1, 0.22 + index * row, 2.8, row - 0.04)
                show(strip, np.concatenate(grounding[k], axis=1), self.value_range)
                strip.spines[:].set_visible(False)
                strip.set_title("" if index else "Training images that activate it most")
        canvas.advance(max(1.0, 0.5 + row * len(shown)))


def _draw_input(canvas: Canvas, answer: Answer, side: float) -> None:
    for column, title in enumerate(("Input", "Reconstruction")):
        tile = Tile((answer.image, answer.reconstruction)[column])
        draw_titled(canvas, column, title, tile, answer.value_range, side)
