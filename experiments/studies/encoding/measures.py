"""How well each score finds errors and foreign inputs, and what the encoding's add to the rest."""

from collections.abc import Mapping

import numpy as np
from scipy import stats
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from prob_psenn_tf import metrics
from prob_psenn_tf.answers import NAMES
from prob_psenn_tf.data import Split
from prob_psenn_tf.models.prob_psenn import ProbPSENN

_FOLDS = 5


def measure(model: ProbPSENN, test: Split, foreign: Mapping[str, np.ndarray]) -> dict[str, float]:
    """A metric named "total:errors" is the AUROC of that score for those inputs."""
    assessment = model.assess(test.images)
    scores, right = assessment.scores, assessment.labels == test.labels
    result = {
        "accuracy": 100 * float(right.mean()),
        "ece": 100 * metrics.calibration_error(assessment.probabilities, test.labels),
        **{f"{name}:mean": float(values.mean()) for name, values in scores.items()},
    }
    sets = {"five": list(NAMES)}
    if "encoding_share" in scores:
        sets["seven"] = [*NAMES, "encoding", "encoding_share"]
        for name, values in scores.items():
            result[f"{name}:spearman"] = float(stats.spearmanr(values, scores["encoding_share"])[0])

    tasks = {"errors": (scores, ~right)}
    for task, images in foreign.items():
        theirs = model.assess(images).scores
        both = {name: np.concatenate([scores[name], theirs[name]]) for name in scores}
        tasks[task] = both, np.arange(len(test) + len(images)) >= len(test)
    for task, (known, sought) in tasks.items():
        if min(sought.sum(), (~sought).sum()) >= _FOLDS:
            joint = {name: together([known[n] for n in own], sought) for name, own in sets.items()}
            for name, values in (known | joint).items():
                result[f"{name}:{task}"] = metrics.auroc(values[~sought], values[sought])
    return result


def together(scores: list[np.ndarray], sought: np.ndarray) -> np.ndarray:
    """What boosted trees make of several scores, out of fold: all that those scores tell."""
    trees = HistGradientBoostingClassifier(max_depth=3, early_stopping=False)
    folds = StratifiedKFold(_FOLDS, shuffle=True, random_state=0)
    table = np.stack(scores, axis=1)
    return cross_val_predict(trees, table, sought, cv=folds, method="predict_proba")[:, 1]
