"""For each class: its ROC curve, and the sensitivities that can be promised."""

import contextlib
import shlex
from typing import Any

import numpy as np
from sklearn.metrics import roc_curve

from prob_psenn_tf.decisions import sensitivity
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.models.classifier import Classifier
from prob_psenn_tf.text import printable

_SHARES = (0.5, 0.6, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95, 0.98, 0.99)
"""The steps of the slider in web/sensitivity-view.js."""

_FALSE_ALARMS = np.arange(101) / 100


def of(model: Classifier) -> list[dict[str, Any]]:
    """From the model's held-out answers. The rarest class is first, as it is usually the sought."""
    calibration, names = model.reference.fitted.calibration, model.class_names
    if not calibration or (p := calibration.all_probabilities(len(names))) is None:
        return []
    counts = np.array([np.sum(calibration.labels == label) for label in range(len(names))])
    if not counts.all() and model.scaling.stated_shares:
        return []
    weights, result = calibration.weights(model.scaling.stated_shares), []
    for label in np.argsort(counts, kind="stable").tolist():
        if not 0 < counts[label] < calibration.count:
            continue
        alarms, found, _ = roc_curve(
            calibration.labels == label, p[:, label], sample_weight=weights
        )
        curve, steps = found[np.searchsorted(alarms, _FALSE_ALARMS, "right") - 1], []
        with contextlib.suppress(InputError):  # No higher share can be promised either.
            for share in _SHARES:
                (one,) = sensitivity.of({names[label]: share}, calibration, weights, names)
                flag = shlex.quote(f"--sensitivity={printable(names[label])}:{share}")
                cost = {"threshold": one.threshold, "falseAlarms": one.false_alarms}
                steps.append({"share": share, "flag": flag, **cost})
        result.append({"label": label, "curve": curve.round(3).tolist(), "steps": steps})
    return result
