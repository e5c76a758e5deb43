"""An accuracy on a user's data, in words: with its interval, and with its worst class."""

from collections.abc import Sequence

import numpy as np

from prob_psenn_tf.text import some_of

FEWEST = 10
"""With fewer groups than this, a class's interval is over 25 points wide even without a mistake."""


def lines(
    title: str, correct: np.ndarray, labels: np.ndarray, groups: np.ndarray, names: Sequence[str]
) -> list[str]:
    if not len(labels):
        return [f"{title}: none, as the model has seen every one of these examples."]
    members = {name: labels == label for label, name in enumerate(names)}
    worst = min((n for n in names if members[n].any()), key=lambda n: correct[members[n]].mean())
    result = [f"{title}: {figure(correct, groups)}"]
    if not correct.all():
        result += [
            f"  Worst class: {worst}, {figure(correct[members[worst]], groups[members[worst]])}"
        ]
    if small := [name for name in names if len(np.unique(groups[members[name]])) < FEWEST]:
        result += [
            f"  Too few examples to tell how good these classes are: {some_of(small, most=8)}"
        ]
    return result


def figure(correct: np.ndarray, groups: np.ndarray) -> str:
    from prob_psenn_tf import metrics  # Slow to import.

    (low, high), count = metrics.interval(correct, groups), len(np.unique(groups))
    basis = f"{len(correct):,} examples" + (f" in {count:,} groups" if count < len(correct) else "")
    return f"{correct.mean():.2%} (95% interval {100 * low:.1f} to {high:.1%}, from {basis})"


def left_out(count: int) -> list[str]:
    text = f"Left out: {count:,} example(s) that the model has seen, or whose group it has seen."
    return [text] if count else []
