"""The five uncertainties (Secs. 3.2 and 3.3), as functions of [B, N, c] distances."""

from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from prob_psenn_tf.method import density, head

_DISTANCES_AT_A_TIME = 2**17
_NEGLIGIBLE_OVERLAP = 1e-3


def all_five(d: tf.Tensor, reference: Sequence[np.ndarray]) -> dict[str, tf.Tensor]:
    """`reference[i]` holds, sorted, the mean distances of class i's training images to class i."""
    predicted = tf.argmax(head.prediction(tf.cast(d, tf.float64)), axis=1)
    return {
        **predictive(d),
        "explanation_aleatoric": explanation_aleatoric(d, predicted),
        "explanation_epistemic": explanation_epistemic(d, reference),
    }


def predictive(d: tf.Tensor) -> dict[str, tf.Tensor]:
    """The three uncertainties of the prediction (Sec. 3.2)."""
    d = tf.cast(d, tf.float64)
    total = entropy(head.prediction(d))
    aleatoric = tf.reduce_mean(entropy(head.predictions(d)), axis=1)
    return {"total": total, "aleatoric": aleatoric, "epistemic": tf.nn.relu(total - aleatoric)}


def entropy(p: tf.Tensor) -> tf.Tensor:
    """The entropy over the last axis, as a share of the largest possible."""
    nats = tf.abs(tf.reduce_sum(p * tf.math.log(tf.where(p > 0, p, 1)), axis=-1))
    return tf.minimum(nats / np.log(p.shape[-1]), 1)


def explanation_aleatoric(d: tf.Tensor, predicted: tf.Tensor) -> tf.Tensor:
    """U_A (Eq. 3): the largest overlap of the predicted class's distance density with another's."""
    samples = tf.transpose(tf.cast(d, tf.float64), (0, 2, 1))  # [B, c, N]
    h, predicted = density.bandwidth(samples), tf.cast(predicted, tf.int64)

    def overlap(places: tf.Tensor) -> tf.Tensor:
        """For [P, 2] places, each an input and a rival class."""
        inputs = places[:, 0]
        pairs = tf.stack([tf.stack([inputs, tf.gather(predicted, inputs)], 1), places], 1)
        return density.overlap(tf.gather_nd(samples, pairs), tf.gather_nd(h, pairs))

    # Integrate for the likeliest rival, then only for those whose bound says they could beat it.
    own, own_h = (tf.gather(values, predicted[:, None], batch_dims=1) for values in (samples, h))
    bound = density.overlap_bound(own, own_h, samples, h) - _mask(predicted, samples)  # [B, c]
    likeliest = tf.argmax(bound, axis=1)
    u_a = overlap(tf.stack([tf.range(tf.size(likeliest, tf.int64)), likeliest], axis=1))
    rest = tf.where(bound - _mask(likeliest, samples) > u_a[:, None] + _NEGLIGIBLE_OVERLAP)
    others = tf.tensor_scatter_nd_update(tf.zeros_like(bound), rest, overlap(rest))
    return tf.maximum(u_a, tf.reduce_max(others, axis=1))


def explanation_epistemic(d: tf.Tensor, reference: Sequence[np.ndarray]) -> tf.Tensor:
    """U_E (Eq. 4): the share of the nearest class's training images that are at least as near."""
    counts = np.array([len(own) for own in reference])
    width = 2 ** int(counts.max()).bit_length()
    table = np.full((len(counts), width), np.inf)
    table[np.arange(width) < counts[:, None]] = np.concatenate(reference)
    mean = mean_distances(d)  # [B, c]
    nearest, distance = tf.argmin(mean, axis=1), tf.reduce_min(mean, axis=1)
    nearer, distances = tf.zeros_like(nearest), tf.constant(table)
    for step in 2 ** np.arange(int(counts.max()).bit_length())[::-1]:  # ONNX has no binary search.
        probe = tf.gather_nd(distances, tf.stack([nearest, nearer + step - 1], axis=1))
        nearer += step * tf.cast(probe <= distance, tf.int64)
    return tf.cast(nearer, tf.float64) / tf.gather(np.float64(counts), nearest)


def mean_distances(d: tf.Tensor) -> tf.Tensor:
    """The mean over the N prototype sets: [B, N, c] -> [B, c]."""
    return tf.reduce_mean(tf.cast(d, tf.float64), axis=1)


def inputs_at_a_time(samples: int, classes: int) -> int:
    """A batch size that bounds U_A's memory, even if every class overlaps every other."""
    return int(np.clip(_DISTANCES_AT_A_TIME // (samples * classes), 1, 256))


def _mask(labels: tf.Tensor, samples: tf.Tensor) -> tf.Tensor:
    """More than any bound at each input's class in `labels`, and 0 elsewhere: [B, c]."""
    return 2 * tf.cast(labels[:, None] == np.arange(samples.shape[1]), samples.dtype)
