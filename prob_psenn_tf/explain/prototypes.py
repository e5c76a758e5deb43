"""Which prototypes an explanation shows (Sec. 3.4)."""

import dataclasses

import numpy as np

EVIDENCE, OTHER_FORMS, RIVALS, COUNTER_ARGUMENTS = 6, 3, 3, 9

Place = tuple[int, int]
"""A prototype's set and class: its index in [N, c] distances."""


@dataclasses.dataclass(frozen=True, eq=False)
class Prototype:
    """A decoded prototype. `index` is its place along axis 1 of `model.distances`."""

    image: np.ndarray
    label: int
    distance: float
    index: int


def choose(distances: np.ndarray, probabilities: np.ndarray) -> dict[str, list[Place]]:
    """Picks the three kinds of prototype from [N, c] distances."""
    # Far classes' probabilities underflow to zero; their distances still order them.
    ranking = np.lexsort((distances.mean(axis=0), -probabilities))
    predicted = int(probabilities.argmax())
    rivals = [int(label) for label in ranking if label != predicted][:RIVALS]

    def nearest_first(label: int) -> list[Place]:
        return [(int(n), label) for n in distances[:, label].argsort()]

    own, each = nearest_first(predicted), COUNTER_ARGUMENTS // len(rivals)
    return {
        "evidence": own[:EVIDENCE],
        "counter_arguments": [place for label in rivals for place in nearest_first(label)[:each]],
        "other_forms": own[EVIDENCE:][-OTHER_FORMS:],
    }
