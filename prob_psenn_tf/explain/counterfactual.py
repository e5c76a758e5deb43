"""What would have been given the runner-up's class. Ours, not the paper's."""

import dataclasses

import numpy as np

from prob_psenn_tf.explain.explainer import Explainer

_STEPS = 20


@dataclasses.dataclass(frozen=True, eq=False)
class Counterfactual:
    """A picture as near to the input as the model can make or find, of another class.

    Attributes:
        image: Decoded, or else a training example's thumbnail, if the model keeps one.
        label: The class that the model gives it. Where the search fails, not the runner-up.
        source: The training example's id, or `None` if the picture is decoded.
    """

    image: np.ndarray | None
    label: int
    source: str | int | None = None


def nearest_example(explainer: Explainer, code: np.ndarray, rival: int) -> Counterfactual:
    real = (Counterfactual(n.image, rival, n.source) for n in explainer.neighbours(code, rival))
    return next(real, Counterfactual(None, rival))


def decoded(explainer: Explainer, code: np.ndarray, rival: int) -> Counterfactual:
    """Moves an [l] code towards the one of the rival's prototypes that changes the answer soonest.

    A point just over the border often decodes to a picture that is not, so the move goes on until
    the picture, classified again, gets the rival's class too.
    """
    shares = np.linspace(0, 1, _STEPS + 1, dtype=np.float32)[1:, None]
    moves = shares * (explainer.sets[:, rival, None] - code)  # [N, steps, l]
    answers = explainer.labels(code + moves.reshape(-1, len(code)))
    changed = (answers == rival).reshape(moves.shape[:2])
    changed[:, -1] |= ~changed.any()
    lengths = np.where(changed, np.linalg.norm(moves, axis=-1), np.inf)
    line, first = np.unravel_index(lengths.argmin(), lengths.shape)

    pictures = explainer.decode(code + moves[line, first:])
    labels = explainer.assess(pictures).labels
    step = np.argmax(labels == rival) if rival in labels else -1
    return Counterfactual(pictures[step], int(labels[step]))
