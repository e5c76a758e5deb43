"""How good a model is on a user's data, in words and by class, with an interval for each figure."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from prob_psenn_tf.data.dataset import Uncorrected
from prob_psenn_tf.decisions.calibration_set import CalibrationSet, less_likely
from prob_psenn_tf.text import printable, some_of

FEWEST = 10
"""With fewer groups than this, a class's interval is over 25 points wide even without a mistake."""

NO_GROUPS = (
    "No groups were named, so these figures assume that no two examples show the same patient, "
    "object or scene, apart from copies. If some do, name their groups."
)
CORRECTED = (
    "Corrections do not count in the model's favour: a dropped example is still judged, and a "
    "relabelled one counts as an error. To judge by the new labels, calibrate on new examples."
)
_BLANK = "\N{EN DASH}"


@dataclasses.dataclass(frozen=True, eq=False)
class Outcomes:
    """Labelled examples, their answers, and any [n, c] probabilities."""

    labels: np.ndarray
    answers: np.ndarray
    groups: np.ndarray
    probabilities: np.ndarray | None

    @classmethod
    def of(
        cls, examples: Uncorrected, probabilities: np.ndarray, answers: np.ndarray
    ) -> "Outcomes":
        """A relabelled example is judged by the one of its labels that the model did not give."""
        split, corrections = examples
        preferences = probabilities + (np.arange(probabilities.shape[1]) == answers[:, None])
        labels = less_likely(preferences, split.labels, corrections)
        return cls(labels, answers, split.groups, probabilities)

    @classmethod
    def held_out(cls, calibration: CalibrationSet, classes: int) -> "Outcomes":
        probabilities = calibration.all_probabilities(classes)
        return cls(calibration.labels, calibration.answers, calibration.groups, probabilities)

    @property
    def right(self) -> np.ndarray:
        return self.answers == self.labels

    def take(self, selection: np.ndarray) -> "Outcomes":
        p = None if self.probabilities is None else self.probabilities[selection]
        return Outcomes(self.labels[selection], self.answers[selection], self.groups[selection], p)


def of_held_out(calibration: CalibrationSet | None, names: Sequence[str]) -> list[str]:
    """The figures that rest on the most examples, which is why a report leads with them."""
    if not (calibration and calibration.count):
        return []
    result = lines(_title(calibration), Outcomes.held_out(calibration, len(names)), names)
    if count := int(calibration.seen.sum()):
        result += [
            f"  {count:,} example(s) count as errors, being their class's only one or group."
        ]
    return [*result, ""]


def for_a_page(calibration: CalibrationSet | None, names: Sequence[str]) -> dict[str, Any] | None:
    if not (calibration and calibration.count) or len(names) == 1:
        return None
    outcomes = Outcomes.held_out(calibration, len(names))
    rows = by_class(outcomes, list(map(printable, names)))
    summary = f"{_title(calibration)}: {figure(outcomes.right, outcomes.groups)}"
    return {"summary": summary, "header": list(rows[0]), "rows": [[*x.values()] for x in rows]}


def _title(calibration: CalibrationSet) -> str:
    return "Cross-validated accuracy" if calibration.out_of_fold else "Held-out accuracy"


def lines(title: str, outcomes: Outcomes, names: Sequence[str]) -> list[str]:
    from tabulate import tabulate

    if not len(outcomes.labels):
        return [f"{title}: none, as the model has seen every one of these examples."]
    table = tabulate(by_class(outcomes, names), "keys", disable_numparse=True)
    result = [f"{title}: {figure(outcomes.right, outcomes.groups)}", table]
    sizes = (len(np.unique(outcomes.groups[outcomes.labels == i])) for i in range(len(names)))
    if small := [name for name, size in zip(names, sizes, strict=True) if size < FEWEST]:
        result += [
            f"  Too few examples to tell how good these classes are: {some_of(small, most=8)}"
        ]
    return result


def by_class(outcomes: Outcomes, names: Sequence[str]) -> list[dict[str, str]]:
    """A table's rows, in percent, with 95% intervals in brackets."""
    from prob_psenn_tf import metrics  # Slow to import.

    def share(is_hit: np.ndarray, among: np.ndarray) -> str:
        if not among.any():
            return _BLANK
        return cell(is_hit[among].mean(), metrics.interval(is_hit[among], outcomes.groups[among]))

    rows, p = [], outcomes.probabilities
    for label, name in enumerate(names):
        is_member, is_answer = outcomes.labels == label, outcomes.answers == label
        auc = miscalibration = _BLANK
        if p is not None and 0 < is_member.mean() < 1:
            area = metrics.auroc(p[~is_member, label], p[is_member, label])
            auc = cell(area, metrics.auc_interval(p[:, label], is_member, outcomes.groups))
        if p is not None and (p.argmax(axis=1) == label).any():
            miscalibration = (
                f"{100 * metrics.class_calibration_error(p, outcomes.labels, label):.1f}"
            )
        row = {
            "Class": name,
            "Examples": str(is_member.sum()),
            "Sensitivity (%)": share(is_answer, among=is_member),
            "Specificity (%)": share(~is_answer, among=~is_member),
            "Precision (%)": share(is_member, among=is_answer),
            "AUC (%)": auc,
            "Calibration error (%)": miscalibration,
        }
        rows.append(row)
    return rows


def figure(correct: np.ndarray, groups: np.ndarray) -> str:
    from prob_psenn_tf import metrics  # Slow to import.

    (low, high), count = metrics.interval(correct, groups), len(np.unique(groups))
    basis = f"{len(correct):,} examples" + (f" in {count:,} groups" if count < len(correct) else "")
    return f"{correct.mean():.2%} (95% interval {100 * low:.1f} to {high:.1%}, from {basis})"


def assumptions(groups: np.ndarray, is_corrected: bool) -> list[str]:
    return [NO_GROUPS] * (groups.dtype.kind != "U") + [CORRECTED] * is_corrected


def left_out(count: int) -> list[str]:
    text = f"Left out: {count:,} example(s) that the model has seen, or whose group it has seen."
    return [text] if count else []


def cell(share: float, interval: tuple[float, float]) -> str:
    return (
        f"{100 * share:.1f} ({np.floor(100 * interval[0]):.0f} to {np.ceil(100 * interval[1]):.0f})"
    )
