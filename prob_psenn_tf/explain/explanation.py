"""Why a Prob-PSENN answered as it did (Sec. 3.4), in words and in a picture."""

import dataclasses
import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from prob_psenn_tf.answers import Uncertainty
from prob_psenn_tf.decisions.abstention import Decision
from prob_psenn_tf.decisions.promise import Sensitivity
from prob_psenn_tf.explain import counterfactual, heat_map
from prob_psenn_tf.explain.answer import Answer, Prototype
from prob_psenn_tf.explain.counterfactual import Counterfactual
from prob_psenn_tf.explain.explainer import Example, Explainer

if TYPE_CHECKING:
    from prob_psenn_tf.plots.canvas import Canvas

_NOTABLE = 0.4
"""The least class term that is mentioned: one class is half as common again as the other."""


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Explanation(Answer):
    """Why a `ProbPSENN` answered as it did, from the very prototypes that made the prediction.

    Attributes:
        answer: The likeliest class's index, unless a sensitivity has moved it.
        distances: [N, c], to every prototype.
        class_terms: [c], what each class's rarity adds to its distances.
        sensitivities: As in an assessment.
        uncertainty: The five uncertainties, as scalars.
        evidence: The predicted class's nearest prototypes, nearest first.
        counter_arguments: The nearest prototypes of the likeliest other classes, class by class.
        other_forms: The predicted class's farthest prototypes, farthest last.
        decision: Whether to answer, if an abstention rate or an error rate was given.
        shortlist: The names of the listed classes, likeliest first, if a coverage was given.
        code: The input's, [l].
        warning: Why the decoded pictures are not to be believed, if they are not.
        missing_examples: Where the training examples are, if they are not at hand.
        has_pictures: Whether the input is an image.
        layout: Draws it.
        explainer: What is computed on first use needs the model's weights unchanged.

    Examples:
        >>> explanation = model.explain("examples/three.png")
        >>> explanation.evidence[0].label
        3
        >>> explanation.plot().savefig("three.png")
    """

    answer: int
    distances: np.ndarray
    class_terms: np.ndarray
    sensitivities: tuple[Sensitivity, ...]
    uncertainty: Uncertainty
    evidence: tuple[Prototype, ...]
    counter_arguments: tuple[Prototype, ...]
    other_forms: tuple[Prototype, ...]
    decision: Decision | None
    shortlist: tuple[str, ...] | None
    code: np.ndarray
    warning: str | None
    missing_examples: str | None
    has_pictures: bool
    layout: Callable[["Canvas", Any, bool], None]
    explainer: Explainer

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds no model, so all that is computed on first use is computed now."""
        for name in ("neighbours", "counterfactual", *["heat_map"] * self.has_pictures):
            getattr(self, name)
        return {name: value for name, value in vars(self).items() if name != "explainer"}

    @property
    def label(self) -> int:
        return self.answer

    @property
    def class_term(self) -> float:
        """What the classes' shares add to the answer's lead over the runner-up."""
        return float(self.class_terms[self.rivals[0]] - self.class_terms[self.label])

    @property
    def rivals(self) -> list[int]:
        """The classes of `counter_arguments`, likeliest first."""
        return list(dict.fromkeys(prototype.label for prototype in self.counter_arguments))

    def code_for(self, label: int) -> np.ndarray:
        """What is compared with a class's examples."""
        return self.code

    @functools.cached_property
    def neighbours(self) -> tuple[Example, ...]:
        """The nearest training examples that the model keeps, of the answer then the runner-up."""
        labels = self.label, self.rivals[0]
        return tuple(n for i in labels for n in self.explainer.neighbours(self.code_for(i), i))

    @functools.cached_property
    def heat_map(self) -> np.ndarray:
        """[H, W]: positive where the input speaks for the answer, negative for the runner-up."""
        return heat_map.heat_map(self.explainer, self.image, self.label, self.rivals[0])

    @functools.cached_property
    def counterfactual(self) -> Counterfactual:
        """The nearest thing that gets the runner-up's class: a real one, unless it can be drawn."""
        real = self.reconstruction is None or (self.warning and self.neighbours)
        find = counterfactual.nearest_example if real else counterfactual.decoded
        return find(self.explainer, self.code_for(self.rivals[0]), self.rivals[0])

    def decided(self) -> list[str]:
        """In words: what moved the answer besides its distances, the decision and the shortlist."""
        listed = [f"Shortlist: {', '.join(self.shortlist)}."] if self.shortlist else []
        decision = [self.decision.sentence()] if self.decision else []
        return [*self._shares(), *self._sensitivity(), *decision, *listed]

    def _shares(self) -> list[str]:
        if abs(self.class_term) < _NOTABLE:
            return []
        rival, ratio = self.class_names[self.rivals[0]], np.exp(abs(self.class_term))
        common, rare = (self.class_name, rival) if self.class_term > 0 else (rival, self.class_name)
        return [
            f'"{common}" is {ratio:,.1f} times as common as "{rare}", which adds '
            f"{self.class_term:+.1f} to the answer's lead."
        ]

    def _sensitivity(self) -> list[str]:
        likeliest = self.class_names[self.probabilities.argmax()]
        moved = [f'"{likeliest}" is likelier.'] if likeliest != self.class_name else []
        return [" ".join([*moved, *map(str, self.sensitivities)])] if self.sensitivities else []

    def sentences(self) -> list[str]:
        rival, u = self.counter_arguments[0], self.uncertainty
        nearest = self.class_names[self.distances.mean(axis=0).argmin()]
        sources = ", ".join(str(n.source) for n in self.neighbours if n.label == self.label)
        return [
            *super().sentences(),
            f"Its nearest prototype is at distance {self.evidence[0].distance:.3g}; that of the "
            f'runner-up, "{self.class_names[rival.label]}", is at {rival.distance:.3g}.',
            f"Ambiguity: its distances overlap another class's by {u.explanation_aleatoric:.0%} "
            f"(U_A = {u.explanation_aleatoric:.2f}).",
            f'Unfamiliarity: {u.explanation_epistemic:.0%} of the training images of "{nearest}" '
            f"lie nearer to that class's prototypes (U_E = {u.explanation_epistemic:.2f}).",
            *self.decided(),
            *([f"The nearest training examples of its class are {sources}."] if sources else []),
            *filter(None, (self.warning, self.missing_examples)),
        ]

    def draw(self, canvas: "Canvas", ours: bool = True) -> None:
        """Without `ours`, draws only what the paper's explanations show."""
        self.layout(canvas, self, ours)
