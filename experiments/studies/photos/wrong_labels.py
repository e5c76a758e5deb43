"""How many labels, changed at random, come out on top: by our suspicion, and by cleanlab's."""

import importlib.util

import numpy as np
from sklearn import model_selection

from experiments.studies.photos.plain_classifiers import logistic
from prob_psenn_tf.data import Split
from prob_psenn_tf.data.dataset import Uncorrected
from prob_psenn_tf.data.splits import by_groups
from prob_psenn_tf.decisions.shares import ClassShares
from prob_psenn_tf.training import folds
from prob_psenn_tf.training.heads import posterior

_SHARE = 0.05


def found(vectors: Split, seed: int) -> dict[str, float]:
    """Changes 5% of the labels. Returns the percentage of those among the 5% most suspect."""
    rng, labels = np.random.default_rng(seed), vectors.labels.copy()
    changed = rng.permutation(len(labels))[: max(1, round(_SHARE * len(labels)))]
    classes = labels.max() + 1
    labels[changed] = (labels[changed] + rng.integers(1, classes, len(changed))) % classes
    x = vectors.images
    examples = Uncorrected(Split(x, labels, groups=vectors.groups), labels)
    shares = ClassShares.of(None, list(map(str, range(classes))), labels)
    p = posterior.fit(x, posterior.folds_for(examples), shares, 2, seed).tried().unspread
    scores = {
        "suspects": -p[np.arange(len(p)), labels]
    }  # The chance of a wrong label rises with it.
    if importlib.util.find_spec("cleanlab"):
        from cleanlab.rank import get_label_quality_scores

        by_group = model_selection.PredefinedSplit(
            by_groups.folds(labels, vectors.groups, folds.FOLDS)
        )
        p = model_selection.cross_val_predict(
            logistic(), x, labels, cv=by_group, method="predict_proba"
        )
        for method in ("self_confidence", "normalized_margin"):
            scores[f"cleanlab_{method}"] = -get_label_quality_scores(labels, p, method=method)
    return {
        name: 100 * float(np.isin(changed, np.argsort(-score)[: len(changed)]).mean())
        for name, score in scores.items()
    }
