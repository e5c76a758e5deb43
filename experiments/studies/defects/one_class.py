"""A model of the sound class alone, beside the nearest good patch; and kinds that are left out."""

import dataclasses
from typing import Any

import numpy as np

import prob_psenn_tf as pp
from experiments.runs import one_class_report
from experiments.studies.photos import subjects
from prob_psenn_tf import metrics, notices
from prob_psenn_tf.data import Dataset, Split
from prob_psenn_tf.data.dataset import joined

_RATES, _STRANGEST = (0.05, 0.1), 0.01


def measure(data: Dataset, sound: str, draw: int, settings: dict[str, Any]) -> dict[str, float]:
    """Two thirds of the groups train. The other sound ones are tested against every defect."""
    label, own = data.class_names.index(sound), next(subjects.in_folds(data, draw))
    every, new = joined(data.splits.values()), own.test.take(own.test.labels == label)
    train = own.train.take(own.train.labels == label)
    test = joined([new, every.take(every.labels != label)])
    train = dataclasses.replace(train, labels=0 * train.labels)
    normal = dataclasses.replace(
        subjects.of(data, train, train.take(slice(0))), class_names=(sound,)
    )
    model: Any = pp.fit(normal, **settings)
    with notices.muted():
        assessment = model.assess(test.images)
    is_sound = test.labels == label

    def auroc(scores: np.ndarray) -> float:
        return 100 * metrics.auroc(scores[is_sound], scores[~is_sound])

    found = {
        "auroc": auroc(assessment.novelty),
        "nearest_patch": auroc(_by_nearest_patches(model, train, test)),
        "on_defect": 100 * np.nanmean(one_class_report.boxes_on_defects(model, test, assessment)),
    }
    for rate in _RATES:
        with notices.muted():
            flagged = model.decide(test.images, rate).abstain
        found[f"alarms_{rate}"] = 100 * flagged[is_sound].mean()
        found[f"found_{rate}"] = 100 * flagged[~is_sound].mean()
    kinds = [kind for kind in range(len(data.class_names)) if kind != label]
    found["left_out"] = np.mean([_left_out(own, every, new, kind, settings) for kind in kinds])
    return {name: float(value) for name, value in found.items()}


def _by_nearest_patches(model: Any, train: Split, test: Split) -> np.ndarray:
    """AnomalyDINO's score (Damm et al., 2025), without its masks and turns: the mean of the top 1%
    of the cosine distances from the last block's patches to the nearest of all good ones."""

    def last_block(rows: np.ndarray) -> np.ndarray:
        x = np.float32(rows[:-1, rows.shape[1] // 2 :])
        return x / np.linalg.norm(x, axis=1, keepdims=True)

    good, new = (model.kind.embed(split.images) for split in (train, test))
    bank = np.concatenate([last_block(good[row]) for row in range(len(good))])
    gaps = np.stack([1 - (last_block(new[row]) @ bank.T).max(axis=1) for row in range(len(new))])
    return np.sort(gaps, axis=1)[:, -int(np.ceil(_STRANGEST * gaps.shape[1])) :].mean(axis=1)


def _left_out(
    data: Dataset, every: Split, sound: Split, kind: int, settings: dict[str, Any]
) -> float:
    """The AUROC of a model with the other classes, for that kind against new sound photos."""
    train = data.train.take(data.train.labels != kind)
    train = dataclasses.replace(train, labels=train.labels - (train.labels > kind), regions=None)
    names = data.class_names[:kind] + data.class_names[kind + 1 :]
    own = dataclasses.replace(subjects.of(data, train, train.take(slice(0))), class_names=names)
    model: Any = pp.fit(own, **{"folds": 3, **settings})
    unknown = every.take(every.labels == kind)
    return 100 * metrics.auroc(model.novelty(sound.images), model.novelty(unknown.images))
