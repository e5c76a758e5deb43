"""The optimizers and the learning-rate schedule of the presets."""

from typing import Any

import keras
import tensorflow as tf

from prob_psenn_tf import notices
from prob_psenn_tf.training.schedule import Schedule

_NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)
_NEWTON_SCHULZ_STEPS = 4
_RMS_OF_AN_ADAM_STEP = 0.2
_WARM_UP = 0.05


@keras.saving.register_keras_serializable("prob_psenn_tf")
class FusedAdam(keras.optimizers.Adam):
    """The same update as Keras's Adam, which makes a dozen passes over each weight's memory.

    Its weight decay is of kernels alone.
    """

    def build(self, weights: list[keras.Variable]) -> None:
        if not self.built:
            self.exclude_from_weight_decay([w for w in weights if w.name != "kernel"])
            keras.optimizers.Optimizer.build(self, weights)
            self.means, self.squares = self.add_optimizer_variables(
                weights, ["momentum", "velocity"]
            )

    def update_step(
        self, gradient: tf.Tensor, variable: tf.Variable, learning_rate: tf.Tensor
    ) -> None:
        index = self._get_variable_index(variable)
        step = tf.cast(self.iterations + 1, gradient.dtype)
        tf.raw_ops.ResourceApplyAdam(
            var=variable.handle,
            m=self.means[index].value.handle,
            v=self.squares[index].value.handle,
            beta1_power=self.beta_1**step,
            beta2_power=self.beta_2**step,
            lr=learning_rate,
            beta1=self.beta_1,
            beta2=self.beta_2,
            epsilon=self.epsilon,
            grad=gradient,
        )


@keras.saving.register_keras_serializable("prob_psenn_tf")
class Muon(FusedAdam):
    """Muon for an encoder's inner kernels, and Adam for all other weights.

    Muon steps along the orthogonal matrix nearest to the momentum. Its steps are scaled to the size
    of Adam's, so that the two share a learning rate. Keras's own Muon leaves out convolutions.

    Args:
        orthogonal: The places of Muon's kernels among the weights that the optimizer is built on.
        **kwargs: As for Adam.
    """

    def __init__(self, orthogonal: list[int], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.orthogonal = orthogonal

    def update_step(
        self, gradient: tf.Tensor, variable: tf.Variable, learning_rate: tf.Tensor
    ) -> None:
        index = self._get_variable_index(variable)
        if index not in self.orthogonal:
            return super().update_step(gradient, variable, learning_rate)
        momentum = self.beta_1 * self.means[index] + gradient
        self.assign(self.means[index], momentum)
        nesterov = tf.reshape(gradient + self.beta_1 * momentum, (-1, gradient.shape[-1]))
        step = _RMS_OF_AN_ADAM_STEP * max(nesterov.shape) ** 0.5 * orthogonalised(nesterov)
        self.assign_sub(variable, learning_rate * tf.reshape(step, gradient.shape))

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "orthogonal": list(self.orthogonal)}


def orthogonalised(matrix: tf.Tensor) -> tf.Tensor:
    """Keeps the singular vectors, and moves all but the tiniest singular values close to 1."""
    a, b, c = _NEWTON_SCHULZ
    x = matrix / (tf.norm(matrix) + 1e-7)
    for _ in range(_NEWTON_SCHULZ_STEPS):
        gram = tf.matmul(x, x, transpose_a=True)
        x = x @ (a * tf.eye(gram.shape[0]) + b * gram + c * gram @ gram)
    return x


@keras.saving.register_keras_serializable("prob_psenn_tf")
class Triangle(keras.optimizers.schedules.LearningRateSchedule):
    """Rises in a line to `peak` over the first 5% of `steps`, then falls in a line to zero."""

    def __init__(self, peak: float, steps: int) -> None:
        self.peak, self.steps = peak, steps

    def __call__(self, step: tf.Tensor) -> tf.Tensor:
        done = (tf.cast(step, tf.float32) + 0.5) / self.steps
        return self.peak * tf.nn.relu(tf.minimum(done / _WARM_UP, (1 - done) / (1 - _WARM_UP)))

    def get_config(self) -> dict[str, Any]:
        return {"peak": self.peak, "steps": self.steps}


def build(
    model: keras.Model, name: str, learning_rate: float | Triangle, weight_decay: float
) -> FusedAdam:
    """Returns "adam" or "muon", built for `model`. The decay is decoupled."""
    weights = model.trainable_variables
    settings = {"learning_rate": learning_rate, "weight_decay": weight_decay or None}
    if name == "muon":
        inner = [id(w) for w in model.encoder.trainable_variables if w.name == "kernel"][1:-1]
        if not inner:
            notices.warn("The encoder trains no inner kernel, so Muon is Adam.")
        optimizer: FusedAdam = Muon(
            [i for i, w in enumerate(weights) if id(w) in inner], **settings
        )
    else:
        optimizer = FusedAdam(**settings)
    optimizer.build(weights)
    return optimizer


def rate_of(schedule: Schedule, examples: int) -> float | Triangle:
    if schedule.schedule == "constant":
        return schedule.learning_rate
    return Triangle(schedule.learning_rate, schedule.steps(examples))
