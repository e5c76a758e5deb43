"""Why a Prob-PSENN answered as it did (Sec. 3.4), in words and in a picture."""

import dataclasses
from typing import TYPE_CHECKING, Any

import numpy as np

from prob_psenn_tf.explain import prototypes
from prob_psenn_tf.explain.answer import Answer, answer
from prob_psenn_tf.explain.prototypes import Prototype
from prob_psenn_tf.uncertainty.assessment import Assessment
from prob_psenn_tf.uncertainty.conformal import Decision
from prob_psenn_tf.uncertainty.measures import NAMES, Uncertainty

if TYPE_CHECKING:
    from prob_psenn_tf.plots.canvas import Canvas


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


def explain(model: Any, image: np.ndarray, assessment: Assessment) -> Explanation:
    """Explains the assessment of one image by a `ProbPSENN`, without encoding it again."""
    code, probabilities = assessment.outputs["codes"], assessment.probabilities[0]
    d, sets = model.latent_distances(code)[0], model.prototype_sets().numpy()
    kinds = prototypes.choose(d, probabilities)
    places = [place for chosen in kinds.values() for place in chosen]
    reconstruction, *decoded = model.decode([code[0], *(sets[place] for place in places)])
    shown = {
        (n, i): Prototype(picture, i, float(d[n, i]), n)
        for (n, i), picture in zip(places, decoded, strict=True)
    }
    fields = answer(model, image, reconstruction, probabilities)
    fields |= {kind: tuple(shown[place] for place in chosen) for kind, chosen in kinds.items()}
    return Explanation(
        **fields,
        distances=d,
        uncertainty=Uncertainty(*(assessment.outputs[name][0] for name in NAMES)),
        decision=assessment.decision and assessment.decision.only(),
    )
