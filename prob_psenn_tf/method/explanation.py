"""Which prototypes an explanation shows (Sec. 3.4)."""

import numpy as np

EVIDENCE, OTHER_FORMS, RIVALS, COUNTER_ARGUMENTS = 6, 3, 3, 9

Place = tuple[int, int]
"""A prototype's set and class: its index in [N, c] distances."""


def choose(
    distances: np.ndarray,
    probabilities: np.ndarray,
    pictures: np.ndarray | None = None,
    answer: int | None = None,
) -> dict[str, list[Place]]:
    """Picks the three kinds of prototype from [N, c] distances.

    If [N, c] `pictures` says that several look the same, only the nearest of them is picked. The
    `answer` is the likeliest class by default.
    """
    # Far classes' probabilities underflow to zero; their distances still order them.
    ranking = np.lexsort((distances.mean(axis=0), -probabilities))
    predicted = int(probabilities.argmax()) if answer is None else answer
    rivals = [int(label) for label in ranking if label != predicted][:RIVALS]

    def nearest_first(label: int) -> list[Place]:
        order = distances[:, label].argsort()
        if pictures is not None:
            order = order[np.sort(np.unique(pictures[order, label], return_index=True)[1])]
        return [(int(n), label) for n in order]

    own, each = nearest_first(predicted), COUNTER_ARGUMENTS // len(rivals)
    return {
        "evidence": own[:EVIDENCE],
        "counter_arguments": [place for label in rivals for place in nearest_first(label)[:each]],
        "other_forms": own[EVIDENCE:][-OTHER_FORMS:],
    }
