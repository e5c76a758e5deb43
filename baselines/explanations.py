"""What the baselines' explanations hold, and how they read."""

import dataclasses
from typing import TYPE_CHECKING

import numpy as np

from prob_psenn_tf.explanation import Answer, Prototype

if TYPE_CHECKING:
    from prob_psenn_tf.plots.canvas import Canvas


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

    def draw(self, canvas: "Canvas") -> None:
        from baselines import plots

        plots.draw_prototypes(canvas, self)


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class ConceptExplanation(Answer):
    """A SENN's logits, taken apart.

    Attributes:
        concepts: h(x), [k].
        relevances: theta(x), [k, c].
        concept_names: One for each concept.
        grounding: The training images that activate each concept most, [k, n, H, W, C]; `None`
            when the concepts are the raw features.
    """

    concepts: np.ndarray
    relevances: np.ndarray
    concept_names: tuple[str, ...]
    grounding: np.ndarray | None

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
        ]

    def draw(self, canvas: "Canvas") -> None:
        from baselines import plots

        plots.draw_concepts(canvas, self)
