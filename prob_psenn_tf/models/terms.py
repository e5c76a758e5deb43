"""How Keras trains a model whose loss is a weighted sum of named terms."""

from collections.abc import Iterator, Mapping
from typing import Any, ClassVar

import keras
import tensorflow as tf

from prob_psenn_tf import checks, placement
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.inputs.checking import class_indices
from prob_psenn_tf.models import replicas

Terms = dict[str, tf.Tensor]


class TermModel(keras.Model):
    """Logs each term, and applies sample weights to all of them."""

    batch_terms: ClassVar[tuple[str, ...]] = ()
    """Terms that are one sum over a whole batch, which `forward` scales by the size of its own."""

    def __init__(self, term_weights: Mapping[str, float], **kwargs: Any) -> None:
        # Under mixed precision the networks inside compute in 16 bits, and all else in float32.
        super().__init__(**{**kwargs, "dtype": "float32", "autocast": False})
        checks.at_least(0, **{f"{name}_weight": value for name, value in term_weights.items()})
        self.term_weights = dict(term_weights)
        self.term_trackers = [keras.metrics.Mean(name=name) for name in term_weights]
        self.extra_trackers = _Trackers()

    def to_network(self, images: Any, augment: bool = False) -> tf.Tensor:
        """Maps a batch to what `forward` takes."""
        raise NotImplementedError

    def forward(self, x: tf.Tensor, y: tf.Tensor, training: bool) -> tuple[tf.Tensor, Terms]:
        """Returns the [B, c] probabilities and each unweighted loss term, per example: [B].

        Args:
            x: A batch of inputs, in the network's range.
            y: Their [B] class indices.
            training: Whether `fit` is calling.
        """
        raise NotImplementedError

    def compile(self, optimizer: Any = "adam", loss: Any = None, **kwargs: Any) -> None:
        """As `keras.Model.compile`, but the loss is built in and accuracy is the default metric."""
        if loss is not None:
            raise InputError(f"{type(self).__name__} has its own loss. Compile it without `loss`.")
        optimizer = keras.optimizers.get(optimizer)
        is_half = any(layer.compute_dtype == "float16" for layer in _layers_in(self))
        if is_half and optimizer and not isinstance(optimizer, keras.optimizers.LossScaleOptimizer):
            optimizer = keras.optimizers.LossScaleOptimizer(optimizer)
        if kwargs.get("jit_compile", "auto") == "auto":
            kwargs["jit_compile"] = placement.jit_compile()
        super().compile(optimizer=optimizer, **{"metrics": ["accuracy"], **kwargs})

    def compile_from_config(self, config: dict[str, Any]) -> None:
        """Keras restores the optimizer of a model with its own `compile` only through this."""
        self.compile(**keras.saving.deserialize_keras_object(config))
        if self.built:
            self.optimizer.build(self.trainable_variables)

    def train_step(self, data: Any) -> dict[str, tf.Tensor]:
        with tf.GradientTape() as tape:
            loss, logs = self._measure(data, training=True)
            loss = self.optimizer.scale_loss(loss)
        weights = self.trainable_weights
        self.optimizer.apply_gradients(zip(tape.gradient(loss, weights), weights, strict=True))
        return logs

    def test_step(self, data: Any) -> dict[str, tf.Tensor]:
        return self._measure(data, training=False)[1]

    @property
    def metrics(self) -> list[keras.Metric]:
        return [*super().metrics, *self.extra_trackers.by_name.values()]

    def _measure(self, data: Any, training: bool) -> tuple[tf.Tensor, dict[str, tf.Tensor]]:
        """This replica's share of the batch's loss, and the logs."""
        batch = images, labels, weights = keras.utils.unpack_x_y_sample_weight(data)
        count, shared = tf.shape(images)[0], replicas.are_several()
        x, y, w = replicas.never_empty(batch) if shared else batch
        earlier = {id(loss): loss for loss in self.losses}  # Left by the networks' last call.
        probabilities, terms = self.forward(
            self.to_network(x, training), class_indices(y), training
        )
        added = [tf.reduce_sum(f32(loss)) for loss in self.losses if id(loss) not in earlier]

        w = 1.0 if w is None else f32(tf.reshape(w, [-1]))
        means = {name: tf.reduce_mean(w * term) for name, term in terms.items()}
        if shared:
            share, probabilities = replicas.share(count), probabilities[:count]
            means |= {name: tf.math.divide_no_nan(means[name], share) for name in self.batch_terms}
        weighted = [self.term_weights.get(name, 1.0) * mean for name, mean in means.items()]
        tracked = {tracker.name for tracker in self.term_trackers}
        for name in (name for name in means if name not in tracked):
            self.extra_trackers.add(name)
        means["loss"] = loss = tf.add_n(weighted + added)
        for metric in self.metrics:
            if metric.name in means:
                metric.update_state(means[metric.name], sample_weight=count)
        logs = self.compute_metrics(images, labels, probabilities, weights)
        return loss * share if shared else loss, logs


class _Trackers:
    """The running means of loss terms that first show in a step, when Keras has locked a model."""

    def __init__(self) -> None:
        self.by_name: dict[str, keras.Metric] = {}

    def add(self, name: str) -> None:
        if name not in self.by_name:
            with tf.init_scope():
                self.by_name[name] = keras.metrics.Mean(name=name)


def f32(x: tf.Tensor) -> tf.Tensor:
    """For a network's output, which has 16 bits under mixed precision."""
    return tf.cast(x, tf.float32)


def _layers_in(model: keras.Layer) -> Iterator[keras.Layer]:
    for layer in getattr(model, "layers", ()):
        yield from (layer, *_layers_in(layer))
