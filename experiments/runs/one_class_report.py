"""How good a model of one class is: its false alarms, and the share that it finds of each kind."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from experiments.runs import report
from prob_psenn_tf.data import Split
from prob_psenn_tf.data.regions import coverage
from prob_psenn_tf.decisions import abstention
from prob_psenn_tf.decisions.calibration_set import CalibrationSet

if TYPE_CHECKING:
    from prob_psenn_tf.assessment import Assessment
    from prob_psenn_tf.models.one_class import OneClass


def of_held_out(calibration: CalibrationSet) -> list[str]:
    groups = len(calibration.familiar)
    basis = f"{calibration.count:,} normal examples" + f" in {groups:,} groups" * (
        groups < calibration.count
    )
    return [
        f"Thresholds rest on {basis} of the training and validation splits, each scored by a model "
        f"that had not seen it. The lowest rate of false alarms "
        f"that they allow is {abstention.lowest_rate(groups):.2%}."
    ]


def lines(
    model: "OneClass", split: Split, names: Sequence[str], assessment: "Assessment"
) -> list[str]:
    """The normal class has the label 0."""
    from tabulate import tabulate

    from prob_psenn_tf import metrics

    assert assessment.decision
    flagged, novelty = assessment.decision.abstain, assessment.decision.novelty
    is_normal, result = split.labels == 0, []
    if is_normal.any():
        alarms = report.figure(flagged[is_normal], split.groups[is_normal])
        result += [f"False alarms, at a promised {100 * assessment.decision.rate:.3g}%: {alarms}"]
    if is_normal.all():
        return result

    def auroc(among: np.ndarray) -> str:
        both = among | is_normal
        interval = metrics.auc_interval(novelty[both], among[both], split.groups[both])
        return report.cell(metrics.auroc(novelty[is_normal], novelty[among]), interval)

    on_defect = boxes_on_defects(model, split, assessment)
    kinds = {names[i]: split.labels == i for i in np.unique(split.labels[~is_normal])}
    rows = []
    for name, among in (kinds | ({"all": ~is_normal} if len(kinds) > 1 else {})).items():
        found = report.cell(
            flagged[among].mean(), metrics.interval(flagged[among], split.groups[among])
        )
        row = {"Kind": name, "Examples": str(among.sum()), "Found (%)": found}
        if is_normal.any():
            row["AUROC (%)"] = auroc(among)
        if len(judged := on_defect[among & np.isfinite(on_defect)]):
            row["Box on the defect (%)"] = f"{100 * judged.mean():.0f}"
        rows.append(row)
    note = ["Boxes are judged whether or not their photos are flagged."] * (
        split.regions is not None
    )
    return [*result, tabulate(rows, "keys", disable_numparse=True), *note]


def boxes_on_defects(model: "OneClass", split: Split, assessment: "Assessment") -> np.ndarray:
    """1 where the strangest patch, or one beside it, touches the region. NaN without a region."""
    from prob_psenn_tf.extensions import patches
    from prob_psenn_tf.inputs import Photos

    if split.regions is None or not isinstance(model.kind, Photos):
        return np.full(len(split), np.nan)
    grid, places = model.kind.embed.grid, assessment.answers.strange_patches.argmax(axis=1)
    touched, spots = coverage.of_patches(split.regions, grid) > 0, patches.spots(grid)
    is_beside = np.abs(spots[places, None] - spots).max(axis=-1) <= 1
    return np.where(touched.any(axis=1), (touched & is_beside).any(axis=1), np.nan)
