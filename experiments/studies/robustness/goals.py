"""What the attacks that know the model's alarms and prototypes try to do."""

from collections.abc import Callable

import numpy as np
import tensorflow as tf
from scipy import stats

from baselines.psenn import PSENN
from experiments.studies.robustness.alarms import Alarms, lead
from experiments.studies.robustness.search import Goal
from prob_psenn_tf.answers import Answers
from prob_psenn_tf.method.distances import squared
from prob_psenn_tf.models.classifier import Classifier
from prob_psenn_tf.models.prob_psenn import ProbPSENN

_RIVALS = 3
_SHARPNESS = 3.0
_LEAST_LEAD = 0.01


def unnoticed_error(
    model: Classifier, alarms: Alarms, images: np.ndarray, labels: np.ndarray
) -> Goal:
    """A wrong answer that raises no alarm. It aims at the likeliest wrong classes in turn."""
    wrong = np.where(np.eye(model.num_classes)[labels], -np.inf, model.assess(images).logits)
    rivals = np.argsort(-wrong, kind="stable")[:, : min(_RIVALS, model.num_classes - 1)]

    def objective(x: tf.Tensor, rows: tf.Tensor, attempt: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        slack = alarms.slack(model.answers(x), tf.gather(rivals, rows)[:, attempt])
        return _soft_least(slack), tf.reduce_min(slack, axis=1)

    def success(x: np.ndarray, rows: np.ndarray) -> np.ndarray:
        assessment = model.assess(x)
        return (assessment.labels != labels[rows]) & ~alarms.set_aside(assessment)

    return Goal(objective, success, rivals.shape[1])


def other_explanations(model: ProbPSENN | PSENN, images: np.ndarray) -> dict[str, Goal]:
    """Goals that keep the answer. Each reads only the distances to the model's m prototypes."""
    answers, before = model.assess(images).labels, distances(model, images)
    is_first = np.eye(before.shape[1], dtype=bool)[before.argmin(axis=1)]
    is_own = model.decoded_prototypes()[1] == answers[:, None]
    ranks = np.float32(stats.zscore(stats.rankdata(before, axis=1), axis=1))

    def keeping(change: Callable, judge: Callable) -> Goal:
        """Climbs `change` or the answer's lead, whichever is less."""

        def objective(x: tf.Tensor, rows: tf.Tensor, _: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            outputs = model.answers(x)
            hold = lead(outputs.logits, tf.gather(answers, rows)) - _LEAST_LEAD
            gain = change(_distances(model, x, outputs), rows)
            return _soft_least(tf.stack([hold, gain], axis=1)), tf.where(hold > 0, gain, -np.inf)

        def success(x: np.ndarray, rows: np.ndarray) -> np.ndarray:
            return (model.assess(x).labels == answers[rows]) * judge(distances(model, x), rows)

        return Goal(objective, success)

    def away_from(marked: np.ndarray) -> tuple[Callable, Callable]:
        """For a nearest prototype that is not among each image's `marked` ones: [B, m]."""

        def change(d: tf.Tensor, rows: tf.Tensor) -> tf.Tensor:
            own = tf.gather(marked, rows)
            nearest = (tf.reduce_min(tf.where(among, d, 1e30), axis=1) for among in (own, ~own))
            return tf.subtract(*nearest)

        return change, lambda d, rows: ~marked[rows, d.argmin(axis=1)]

    def disorder(d: tf.Tensor, rows: tf.Tensor) -> tf.Tensor:
        return -tf.reduce_mean(d * tf.gather(ranks, rows), axis=1) / tf.math.reduce_std(d, axis=1)

    return {
        "reordered": keeping(disorder, lambda d, rows: swapped(before[rows], d)),
        "replaced": keeping(*away_from(is_first)),
        "contradicted": keeping(*away_from(is_own)),
    }


def distances(model: ProbPSENN | PSENN, images: np.ndarray) -> np.ndarray:
    """[B, m], in the order of `decoded_prototypes`."""
    return model.distances(images).reshape(len(images), -1)


def swapped(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """The share of the pairs of prototypes whose order differs between two [B, m] distances."""
    pairs = zip(before, after, strict=True)
    return (1 - np.array([stats.kendalltau(*pair).statistic for pair in pairs])) / 2


def _distances(model: ProbPSENN | PSENN, images: tf.Tensor, outputs: Answers) -> tf.Tensor:
    if isinstance(model, PSENN):
        return squared(model.encoder(model.to_network(images)), model.prototypes)
    return model.phi(outputs.codes, tf.reshape(model.prototype_sets(), (-1, model.latent_dim)))


def _soft_least(slack: tf.Tensor) -> tf.Tensor:
    return -tf.reduce_logsumexp(-_SHARPNESS * slack, axis=1)
