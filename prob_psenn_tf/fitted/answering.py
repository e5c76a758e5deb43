"""From the distances to the prototypes to all that a model says, given what it has fitted."""

import tensorflow as tf

from prob_psenn_tf.answers import Answers, Comparison
from prob_psenn_tf.decisions.scaling import Scaling
from prob_psenn_tf.extensions import patch_mixture
from prob_psenn_tf.fitted.state import Fitted
from prob_psenn_tf.method import head, uncertainty


def calibrated(d: tf.Tensor, scaling: Scaling) -> tf.Tensor:
    """[B, N, c] distances, changed so that the paper's head gives the calibrated probabilities."""
    d = scaling.shifted(d)
    return -tf.math.log(scaling.spread(head.predictions(d))) if scaling.misleading else d


def strangest(comparison: Comparison) -> tf.Tensor:
    """As a `Summary` holds it."""
    if comparison.strange_patches is None:
        return tf.cast(comparison.features[:, :0], tf.float32)
    return patch_mixture.strangeness(comparison.strange_patches)[:, None]


def answers(comparison: Comparison, fitted: Fitted, scaling: Scaling) -> Answers:
    """U_E and novelty say how familiar an input is, so how common its class is plays no role."""
    d, mean_distances = comparison.distances, tf.reduce_mean(comparison.distances, axis=1)
    scaled, scores, larger_term = calibrated(d, scaling), {}, None
    if fitted.distances:
        predicted = tf.argmax(head.prediction(tf.cast(scaled, tf.float64)), axis=1)
        scores = {
            **uncertainty.predictive(scaled),
            "explanation_aleatoric": uncertainty.explanation_aleatoric(
                scaling.shifted(d), predicted
            ),
            "explanation_epistemic": uncertainty.explanation_epistemic(
                d, fitted.distances.by_class
            ),
        }
    if fitted.novelty:
        terms = fitted.novelty.terms(comparison.features, mean_distances, strangest(comparison))
        scores["novelty"], larger_term = tf.reduce_sum(terms, axis=1), tf.argmax(terms, axis=1)
    return Answers(
        probabilities=head.prediction(scaled),
        logits=head.log_prediction(scaled),
        scores=scores,
        codes=comparison.codes,
        nearest_distance=tf.reduce_min(mean_distances, axis=1),
        larger_novelty_term=larger_term,
        matches=comparison.matches,
        unspread=head.prediction(scaling.shifted(d)),
        strange_patches=comparison.strange_patches,
    )
