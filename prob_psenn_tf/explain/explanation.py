"""Why a Prob-PSENN answered as it did (Sec. 3.4), in words and in a picture."""

import dataclasses
import functools
from typing import TYPE_CHECKING, Any

import numpy as np

from prob_psenn_tf.explain import counterfactual, exemplars, fidelity, heat_map, prototypes
from prob_psenn_tf.explain.answer import Answer, answer
from prob_psenn_tf.explain.counterfactual import Counterfactual
from prob_psenn_tf.explain.exemplars import Example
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
        code: The input's, [l].
        model: The one that answered. What is computed on first use needs its weights unchanged.
    """

    distances: np.ndarray
    uncertainty: Uncertainty
    evidence: tuple[Prototype, ...]
    counter_arguments: tuple[Prototype, ...]
    other_forms: tuple[Prototype, ...]
    decision: Decision | None = None
    code: Any = None
    model: Any = None

    @property
    def rivals(self) -> list[int]:
        """The classes of `counter_arguments`, likeliest first."""
        return list(dict.fromkeys(prototype.label for prototype in self.counter_arguments))

    @functools.cached_property
    def neighbours(self) -> tuple[Example, ...]:
        """The nearest training examples that the model keeps, of the answer then the runner-up."""
        labels = (self.label, self.rivals[0]) if self.model.exemplars else ()
        return tuple(n for i in labels for n in exemplars.neighbours(self.model, self.code, i))

    @functools.cached_property
    def heat_map(self) -> np.ndarray:
        """[H, W]: positive where the input speaks for the answer, negative for the runner-up."""
        self.model.reference_distances()  # Refuses weights that have changed.
        return heat_map.heat_map(self.model, self.image, self.label, self.rivals[0])

    @functools.cached_property
    def counterfactual(self) -> Counterfactual:
        """The nearest thing that gets the runner-up's class: a real one, unless it can be drawn."""
        real = self.reconstruction is None or (self.warning and self.neighbours)
        find = counterfactual.nearest_example if real else counterfactual.decoded
        return find(self.model, self.code, self.rivals[0])

    @property
    def warning(self) -> str | None:
        """Why the decoded pictures are not to be believed, if they are not."""
        return fidelity.warning(self.model.fidelity)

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
            *([self.decision.sentence()] if self.decision else []),
            *([f"The nearest training examples of its class are {sources}."] if sources else []),
            *([self.warning] if self.warning else []),
        ]

    def draw(self, canvas: "Canvas", ours: bool = True) -> None:
        """Without `ours`, draws only what the paper's explanations show."""
        from prob_psenn_tf.explain import picture  # matplotlib is slow to import.

        picture.draw(canvas, self, ours)


def explain(model: Any, image: np.ndarray, assessment: Assessment) -> Explanation:
    """Explains the assessment of one image by a `ProbPSENN`, without encoding it again."""
    (code,), (probabilities,) = assessment.outputs["codes"], assessment.probabilities
    (d,), sets = model.latent_distances(code[None]), model.inference_sets()
    stand_ins = model.exemplars.stand_ins(sets) if model.shows_stand_ins else None
    kinds = prototypes.choose(d, probabilities, stand_ins)
    places = [place for chosen in kinds.values() for place in chosen]
    if stand_ins is None:
        reconstruction, *pictures = model.decode([code, *(sets[place] for place in places)])
        sources = [None] * len(places)
    else:
        reconstruction, pictures = None, [exemplars.shown(model, stand_ins[p]) for p in places]
        sources = [model.exemplars.sources[stand_ins[place]] for place in places]
    shown = {
        (n, i): Prototype(picture, i, float(d[n, i]), n, source)
        for (n, i), picture, source in zip(places, pictures, sources, strict=True)
    }
    fields = answer(model, image, reconstruction, probabilities)
    fields |= {kind: tuple(shown[place] for place in chosen) for kind, chosen in kinds.items()}
    return Explanation(
        **fields,
        distances=d,
        uncertainty=Uncertainty(*(assessment.outputs[name][0] for name in NAMES)),
        decision=assessment.decision and assessment.decision.only(),
        code=code,
        model=model,
    )
