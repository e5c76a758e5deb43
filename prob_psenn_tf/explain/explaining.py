"""Makes an explanation from the prototypes behind an answer (Sec. 3.4)."""

from typing import TYPE_CHECKING

import numpy as np

from prob_psenn_tf.answers import NAMES, Uncertainty
from prob_psenn_tf.assessment import Assessment
from prob_psenn_tf.explain.answer import Prototype
from prob_psenn_tf.explain.explainer import Explainer
from prob_psenn_tf.explain.explanation import Explanation
from prob_psenn_tf.method.explanation import Place, choose

if TYPE_CHECKING:
    from prob_psenn_tf.plots.canvas import Canvas


def explain(
    explainer: Explainer, image: np.ndarray, assessment: Assessment, d: np.ndarray | None = None
) -> Explanation:
    """Explains the assessment of one image, from its code or else from its [N, c] distances."""
    (code,), (probabilities,) = assessment.answers.codes, assessment.probabilities
    d, stand_ins = explainer.distances(code[None])[0] if d is None else d, explainer.stand_ins
    kinds = choose(d, probabilities, stand_ins, answer := int(assessment.labels[0]))
    places = [place for chosen in kinds.values() for place in chosen]
    reconstruction, drawn = None, {}
    if explainer.kind.is_drawn:
        reconstruction, *pictures = explainer.decode([code, *(explainer.sets[p] for p in places)])
        drawn = dict(zip(places, pictures, strict=True))

    def shown(place: Place) -> Prototype:
        n, label = place
        if stand_ins is None:
            return Prototype(drawn.get(place), label, float(d[place]), n)
        example = explainer.example(stand_ins[place], float(d[place]))
        return Prototype(example.image, label, example.distance, n, example.source)

    evidence, against, others = (tuple(map(shown, chosen)) for chosen in kinds.values())
    shortlist = None
    if assessment.shortlist is not None:
        order = np.argsort(-probabilities, kind="stable")
        shortlist = tuple(explainer.class_names[i] for i in order if assessment.shortlist[0, i])
    return Explanation(
        image,
        reconstruction,
        probabilities,
        explainer.class_names,
        explainer.kind.value_range,
        answer=answer,
        distances=d,
        class_terms=explainer.scaling.shifted(np.zeros(len(probabilities))),
        sensitivities=assessment.sensitivities,
        uncertainty=Uncertainty(*(assessment.scores[name][0] for name in NAMES)),
        evidence=evidence,
        counter_arguments=against,
        other_forms=others,
        decision=assessment.decision and assessment.decision.only(),
        shortlist=shortlist,
        code=code,
        warning=explainer.warning,
        missing_examples=explainer.missing_examples,
        has_pictures=explainer.kind.has_pictures,
        layout=_draw,
        explainer=explainer,
    )


def _draw(canvas: "Canvas", explanation: Explanation, ours: bool) -> None:
    from prob_psenn_tf.explain import picture  # matplotlib is slow to import.

    picture.draw(canvas, explanation, ours)
