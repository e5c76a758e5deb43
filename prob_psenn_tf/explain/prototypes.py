"""Which prototypes an explanation shows (Sec. 3.4)."""

import dataclasses

import numpy as np

EVIDENCE, OTHER_FORMS, RIVALS, COUNTER_ARGUMENTS = 6, 3, 3, 9

Place = tuple[int, int]
"""A prototype's set and class: its index in [N, c] distances."""


@dataclasses.dataclass(frozen=True, eq=False)
class Prototype:
    """A prototype as it is shown.

    Attributes:
        image: Decoded, or else its stand-in's thumbnail, if the model keeps one.
        label: Its class.
        distance: From the input to the prototype itself.
        index: Its place along axis 1 of `model.distances`.
        source: The id of the training example that stands in for it; `None` if it is decoded.
    """

    image: np.ndarray | None
    label: int
    distance: float
    index: int
    source: str | int | None = None


def choose(
    distances: np.ndarray, probabilities: np.ndarray, stand_ins: np.ndarray | None = None
) -> dict[str, list[Place]]:
    """Picks the three kinds of prototype from [N, c] distances.

    Of prototypes with the same one of the [N, c] `stand_ins`, only the nearest can be picked.
    """
    # Far classes' probabilities underflow to zero; their distances still order them.
    ranking = np.lexsort((distances.mean(axis=0), -probabilities))
    predicted = int(probabilities.argmax())
    rivals = [int(label) for label in ranking if label != predicted][:RIVALS]

    def nearest_first(label: int) -> list[Place]:
        order = distances[:, label].argsort()
        if stand_ins is not None:
            order = order[np.sort(np.unique(stand_ins[order, label], return_index=True)[1])]
        return [(int(n), label) for n in order]

    own, each = nearest_first(predicted), COUNTER_ARGUMENTS // len(rivals)
    return {
        "evidence": own[:EVIDENCE],
        "counter_arguments": [place for label in rivals for place in nearest_first(label)[:each]],
        "other_forms": own[EVIDENCE:][-OTHER_FORMS:],
    }
