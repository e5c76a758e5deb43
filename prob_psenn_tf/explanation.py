"""What an explanation holds (Sec. 3.4), how its prototypes are chosen, and how it reads."""

import dataclasses
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from prob_psenn_tf.conformal import Decision
from prob_psenn_tf.uncertainty import Uncertainty

if TYPE_CHECKING:
    from prob_psenn_tf.plots.canvas import Canvas, Figure

EVIDENCE, OTHER_FORMS, RIVALS, COUNTER_ARGUMENTS = 6, 3, 3, 9


@dataclasses.dataclass(frozen=True, eq=False)
class Prototype:
    """A decoded prototype. `index` is its place along axis 1 of `model.distances`."""

    image: np.ndarray
    label: int
    distance: float
    index: int


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Answer:
    """What every model's explanation starts with. Images are in `value_range`."""

    image: np.ndarray
    reconstruction: np.ndarray
    probabilities: np.ndarray
    class_names: tuple[str, ...]
    value_range: tuple[float, ...] | None

    @property
    def label(self) -> int:
        return int(self.probabilities.argmax())

    @property
    def class_name(self) -> str:
        return self.class_names[self.label]

    @property
    def probability(self) -> float:
        return float(self.probabilities[self.label])

    def sentences(self) -> list[str]:
        return [f'Predicted "{self.class_name}" with probability {self.probability:.2f}.']

    def draw(self, canvas: "Canvas") -> None:
        raise NotImplementedError

    def plot(self) -> "Figure":
        """Returns the explanation as a matplotlib Figure."""
        from prob_psenn_tf.plots.canvas import stacked  # matplotlib is slow to import.

        return stacked(self.draw)

    def __repr__(self) -> str:
        return "\n".join(self.sentences())


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Explanation(Answer):
    """Why a `ProbPSENN` answered as it did, from the very prototypes that made the prediction.

    Attributes:
        distances: [N, c], to every prototype.
        uncertainty: The five uncertainties, as scalars.
        evidence: The predicted class's nearest prototypes, nearest first.
        counter_arguments: The nearest prototypes of the likeliest other classes, class by class.
        other_forms: The predicted class's farthest prototypes, farthest last.
        decision: Whether to answer, if an abstention rate was given.
    """

    distances: np.ndarray
    uncertainty: Uncertainty
    evidence: tuple[Prototype, ...]
    counter_arguments: tuple[Prototype, ...]
    other_forms: tuple[Prototype, ...]
    decision: Decision | None = None

    @property
    def rivals(self) -> list[int]:
        """The classes of `counter_arguments`, likeliest first."""
        return list(dict.fromkeys(prototype.label for prototype in self.counter_arguments))

    def sentences(self) -> list[str]:
        rival, u = self.counter_arguments[0], self.uncertainty
        nearest = self.class_names[self.distances.mean(axis=0).argmin()]
        return [
            *super().sentences(),
            f"Its nearest prototype is at distance {self.evidence[0].distance:.3g}; that of the "
            f'runner-up, "{self.class_names[rival.label]}", is at {rival.distance:.3g}.',
            f"Ambiguity: its distances overlap another class's by {u.explanation_aleatoric:.0%} "
            f"(U_A = {u.explanation_aleatoric:.2f}).",
            f'Unfamiliarity: {u.explanation_epistemic:.0%} of the training images of "{nearest}" '
            f"lie nearer to that class's prototypes (U_E = {u.explanation_epistemic:.2f}).",
            *([self.decision.sentence()] if self.decision else []),
        ]

    def draw(self, canvas: "Canvas") -> None:
        from prob_psenn_tf.plots import explanations

        explanations.draw(canvas, self)


def choose_prototypes(
    distances: np.ndarray, probabilities: np.ndarray, decode: Callable[[int, int], np.ndarray]
) -> dict[str, Any]:
    """Picks the three kinds of prototype from [N, c] distances. `decode(n, i)` draws one."""
    # Far classes' probabilities underflow to zero; their distances still order them.
    ranking = np.lexsort((distances.mean(axis=0), -probabilities))
    predicted = int(probabilities.argmax())
    rivals = [int(label) for label in ranking if label != predicted][:RIVALS]
    order = distances.argsort(axis=0)

    def pick(label: int, indices: np.ndarray) -> tuple[Prototype, ...]:
        return tuple(
            Prototype(decode(n, label), label, float(distances[n, label]), int(n)) for n in indices
        )

    each = COUNTER_ARGUMENTS // len(rivals)
    return {
        "evidence": pick(predicted, order[:EVIDENCE, predicted]),
        "counter_arguments": sum((pick(label, order[:each, label]) for label in rivals), ()),
        "other_forms": pick(predicted, order[EVIDENCE:, predicted][-OTHER_FORMS:]),
    }
