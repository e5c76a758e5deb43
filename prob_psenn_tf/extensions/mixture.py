"""A mixture of Gaussians for each class. Not in the paper, but in its authors' later code."""

from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from prob_psenn_tf import checks
from prob_psenn_tf.method.prototypes import GaussianPrototypes

_CODES_PER_DIMENSION = 2
"""`fit` gives a class one Gaussian for every this many times l codes, so each can be estimated."""

_RIDGE = 0.01
"""Added to each variance, as a share of the mean variance within a class."""

_NEVER = -1e4
"""The logit of a component that a small class does without."""


@keras.saving.register_keras_serializable("prob_psenn_tf")
class MixturePrototypes(keras.layers.Layer):
    """K Gaussians for each class, with learned weights.

    Choosing a component has no gradient, so in training the weights learn from INT alone.

    Args:
        components: K.
        gaussians: The layer that holds the K c Gaussians.
    """

    def __init__(self, components: int, gaussians: GaussianPrototypes, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        checks.at_least(1, components=components)
        self.components, self.gaussians = components, gaussians

    def build(self, shape: tuple[int, int]) -> None:
        self.classes, self.size = shape
        start = keras.initializers.RandomNormal(1.0, 0.2)
        self.logits = self.add_weight((self.classes, self.components), start, name="logits")
        if not self.gaussians.built:
            self.gaussians.build((self.classes * self.components, self.size))

    def noise(self, count: int, seed: tf.Tensor) -> tf.Tensor:
        """[count, c, l + K]: normal noise for a point, then Gumbel noise for the choice."""
        first, second = tf.unstack(tf.random.split(seed))
        normal = tf.random.stateless_normal((count, self.classes, self.size), first)
        uniform = tf.random.stateless_uniform((count, *self.logits.shape), second, minval=1e-20)
        return tf.concat([normal, -tf.math.log(-tf.math.log(uniform))], axis=-1)

    def samples(self, noise: tf.Tensor) -> tf.Tensor:
        normal, gumbel = noise[..., : self.size], noise[..., self.size :]
        points = self.gaussians.samples(tf.repeat(normal, self.components, axis=1))
        points = tf.reshape(points, (-1, self.classes, self.components, self.size))
        chosen = tf.one_hot(tf.argmax(gumbel + self.logits, axis=-1), self.components)
        return tf.reduce_sum(chosen[..., None] * points, axis=2)

    def log_prob(self, z: tf.Tensor) -> tf.Tensor:
        each = tf.reshape(self.gaussians.log_prob(z), (-1, self.classes, self.components))
        return tf.reduce_logsumexp(each + tf.nn.log_softmax(self.logits), axis=-1)

    def distribution(self) -> Any:
        """Returns p_1, ..., p_c: batch shape [c], event shape [l]."""
        from tensorflow_probability import distributions as tfd

        flat, shape = self.gaussians.distribution(), (*self.logits.shape, self.size)
        cholesky = tf.reshape(flat.scale.to_dense(), (*shape, self.size))
        each = tfd.MultivariateNormalTriL(tf.reshape(flat.loc, shape), cholesky)
        return tfd.MixtureSameFamily(tfd.Categorical(tf.convert_to_tensor(self.logits)), each)

    def fit(self, members: Sequence[np.ndarray], seed: int) -> None:
        """Sets each class's mixture from its [n, l] codes, by expectation-maximisation."""
        from sklearn.mixture import GaussianMixture  # Slow to import.

        kind, identity = self.gaussians.covariance, np.eye(self.size)
        ridge = _RIDGE * float(np.mean([codes.var(axis=0) for codes in members])) + 1e-6
        logits = np.full(self.logits.shape, _NEVER)
        means = np.zeros((*logits.shape, self.size))
        covariances = np.tile(identity, (*logits.shape, 1, 1))
        for i, codes in enumerate(members):
            distinct = len(np.unique(codes, axis=0))
            k = np.clip(distinct // (_CODES_PER_DIMENSION * self.size), 1, self.components)
            em = GaussianMixture(k, covariance_type=kind, tol=0.01, reg_covar=ridge)
            em.set_params(random_state=seed)
            em.fit(np.float64(codes).repeat(2 if len(codes) == 1 else 1, axis=0))  # It wants two.
            logits[i, :k], means[i, :k], spread = np.log(em.weights_), em.means_, em.covariances_
            covariances[i, :k] = spread[..., None] * identity if kind == "diag" else spread
        self.logits.assign(logits)
        self.gaussians.assign(np.concatenate(means), np.concatenate(covariances))

    def get_config(self) -> dict[str, Any]:
        gaussians = keras.saving.serialize_keras_object(self.gaussians)
        return {**super().get_config(), "components": self.components, "gaussians": gaussians}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> "MixturePrototypes":
        gaussians = keras.saving.deserialize_keras_object(config["gaussians"])
        return cls(**{**config, "gaussians": gaussians})
