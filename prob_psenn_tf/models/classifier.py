"""What Prob-PSENN and its baselines share: pixels, class names, the training step and saving."""

import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, ClassVar, Self

import keras
import numpy as np
import tensorflow as tf

from prob_psenn_tf import checks
from prob_psenn_tf.data.scale import Reading
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.models import inputs, replicas
from prob_psenn_tf.models.batching import Graphs, in_batches
from prob_psenn_tf.models.embedding import Embedder
from prob_psenn_tf.serving import exporting, functional
from prob_psenn_tf.uncertainty import measures
from prob_psenn_tf.uncertainty.assessment import Assessment

FORMAT_VERSION = 1

Terms = dict[str, tf.Tensor]


class Classifier(keras.Model):
    """A Keras model from images to class probabilities, whose loss is a weighted sum of terms.

    A subclass writes `build_parts`, `probabilities` and `forward`.

    Args:
        num_classes: The number of classes, c.
        term_weights: The weight of each term that `forward` returns, by the name it is logged as.
            The subclass takes each as an argument `NAME_weight`.
        class_names: One name per class. Defaults to "0", "1", ...
        value_range: The values of black and white in the images that go in and come out. `None`
            passes inputs to the networks as they are.
        augmentation: A layer applied in `fit` only, to images scaled to [0, 1].
        backbone: A frozen layer from 0-255 images of its `size` to the features that the networks
            take. Such a model accepts those features in place of images too.
        pixel_ranges: With `ink`, how files are read: the fields of the dataset's `Reading`.
    """

    network_range: ClassVar[tuple[float, float]] = (-1.0, 1.0)
    """Black and white, as the networks inside the model see them."""

    saved_layers: ClassVar[tuple[str, ...]] = ()
    """The arguments that are layers, and kept as attributes of the same names."""

    inputs_from, one_input, read_image = inputs.inputs_from, inputs.one_input, inputs.read_image
    from_pixels, to_pixels = inputs.from_pixels, inputs.to_pixels

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if "loss_terms" in vars(cls):
            warnings.warn(
                "`loss_terms` only reports the loss. To change what is trained, override "
                "`ProbPSENN.extra_terms`, or else `forward`.",
                stacklevel=2,
            )

    def __init__(
        self,
        num_classes: int,
        term_weights: Mapping[str, float],
        *,
        class_names: Sequence[str] | None = None,
        value_range: Sequence[float] | None = (0, 255),
        augmentation: keras.Layer | None = None,
        backbone: keras.Layer | None = None,
        pixel_ranges: Sequence[Sequence[Any]] = (),
        ink: bool = False,
        **kwargs: Any,
    ) -> None:
        # Under mixed precision the networks inside compute in 16 bits, and all else in float32.
        super().__init__(**{**kwargs, "dtype": "float32"})
        checks.at_least(2, num_classes=num_classes)
        checks.at_least(0, **{f"{name}_weight": value for name, value in term_weights.items()})
        names = tuple(map(str, range(num_classes) if class_names is None else class_names))
        if len(names) != num_classes:
            raise InputError(f"Expected {num_classes} class names. Received: {len(names)}.")
        if value_range is not None and (len(value_range) != 2 or value_range[0] >= value_range[1]):
            raise InputError(f"Expected `value_range` as (black, white). Received: {value_range}.")
        self.num_classes = int(num_classes)
        self.class_names = names
        self.value_range = None if value_range is None else tuple(map(float, value_range))
        self.reading = Reading(tuple((kind, low, high) for kind, low, high in pixel_ranges), ink)
        self.augmentation, self.backbone = augmentation, backbone
        self.embed = None if backbone is None else Embedder(backbone)
        self.term_weights = dict(term_weights)
        self.term_trackers = [keras.metrics.Mean(name=name) for name in term_weights]
        self.extra_trackers, self.graphs = _Trackers(), Graphs()

    def build_parts(self, blank: tf.Tensor) -> None:
        """Creates the weights, given a batch of one blank example."""
        raise NotImplementedError

    def probabilities(self, x: tf.Tensor, training: bool) -> tf.Tensor:
        """Returns [B, c] class probabilities for inputs in the network's range."""
        raise NotImplementedError

    def forward(self, x: tf.Tensor, y: tf.Tensor, training: bool) -> tuple[tf.Tensor, Terms]:
        """Returns the [B, c] probabilities and each unweighted loss term, per example: [B]."""
        raise NotImplementedError

    def build(self, input_shape: Sequence[int | None]) -> None:
        self.example_shape: tuple[Any, ...] = tuple(input_shape[1:])
        blank = (1, *self.example_shape)
        if self.backbone is not None:
            blank = (1, *self.encoder.input_shape[1:])
        with tf.init_scope():
            self.build_parts(tf.zeros(blank))

    def build_like(self, network: keras.Layer) -> None:
        """Builds now if `network` knows its input shape; otherwise loading or a batch will."""
        shape = getattr(network, "input_shape", None)
        if shape is not None and self.backbone is not None:
            shape = (None, *self.backbone.size, 3)
        if shape is not None and None not in shape[1:]:
            self.build((None, *shape[1:]))

    def call(self, images: tf.Tensor, training: bool = False) -> tf.Tensor:
        if tf.executing_eagerly():
            inputs.checked(self, images)
        return self.probabilities(self.to_network(images), training)

    def logits(self, images: tf.Tensor) -> tf.Tensor:
        """The logs of the [B, c] probabilities, as differentiable TensorFlow code."""
        return _logs(self.probabilities(self.to_network(images), training=False))

    def answers(self, images: tf.Tensor) -> dict[str, tf.Tensor]:
        """All that the model says about a batch, from one pass: the graph behind `assess`."""
        p = self.probabilities(self.to_network(images), training=False)
        total = measures.entropy(tf.cast(p, tf.float64))
        return {"probabilities": p, "logits": _logs(p), "total": total}

    def assess(self, images: Any, abstain_rate: float | None = None) -> Assessment:
        """Answers for arrays, PIL images or paths, with whatever uncertainties the model has."""
        if abstain_rate is not None:
            self.abstention_threshold(abstain_rate)
        return Assessment(self.run(self.answers, images))

    def abstention_threshold(self, abstain_rate: float) -> float:
        """The novelty above which the model abstains."""
        raise InputError(
            '`abstain_rate` needs a Prob-PSENN with held-out scores. Train one with `preset="'
            'recommended"`, or with `held_out=3000`.'
        )

    def run(self, function: Callable[[tf.Tensor], Any], images: Any, at_most: int = 256) -> Any:
        """Runs TensorFlow code on images, a batch at a time, and returns arrays.

        The graph is kept under the function's name, so it must depend on the model alone.
        """
        return in_batches(
            lambda x: self._run(function, inputs.shaped(self, x)), self.inputs_from(images), at_most
        )

    def run_on_codes(self, function: Callable[[tf.Tensor], Any], codes: np.ndarray) -> Any:
        """As `run`, on points in the latent space."""
        return in_batches(lambda z: self._run(function, z), codes)

    def _run(self, function: Callable[[tf.Tensor], Any], batch: np.ndarray) -> Any:
        eager = self.run_eagerly or tf.config.functions_run_eagerly()
        return function(tf.cast(batch, tf.float32)) if eager else self.graphs.run(function, batch)

    def to_network(self, images: Any, augment: bool = False) -> tf.Tensor:
        """Maps a batch from `value_range` to `network_range`. A lone channel axis is optional."""
        x = inputs.shaped(self, tf.cast(images, tf.float32))
        if self.backbone is not None:
            return x if x.shape.rank == 2 else f32(self.backbone(x))
        source = self.value_range or self.network_range
        if augment and self.augmentation is not None:
            x = f32(self.augmentation(inputs.rescale(x, source, (0, 1)), training=True))
            source = (0, 1)
        return inputs.rescale(x, source, self.network_range)

    def from_network(self, x: tf.Tensor) -> tf.Tensor:
        """Maps a decoder's output back to `value_range`."""
        x = f32(x)
        if self.value_range is None or self.backbone is not None:
            return x
        black, white = self.value_range
        return tf.clip_by_value(
            inputs.rescale(x, self.network_range, self.value_range), black, white
        )

    @property
    def image_shape(self) -> tuple[int, int, int]:
        """(height, width, channels), also for an encoder that takes no channel axis."""
        if len(self.example_shape) not in (2, 3):
            raise InputError(f"This model takes inputs of shape {self.example_shape}, not images.")
        height, width, channels = (*self.example_shape, 1)[:3]
        return height, width, channels

    def loss_terms(self, images: Any, labels: Any) -> Terms:
        """Returns each unweighted loss term, per example, as `evaluate` computes it."""
        y = class_indices(
            inputs.labels_from(self.class_names, labels) if tf.executing_eagerly() else labels
        )
        return self.forward(self.to_network(images), y, training=False)[1]

    def compile(self, optimizer: Any = "adam", loss: Any = None, **kwargs: Any) -> None:
        """As `keras.Model.compile`, but the loss is built in and accuracy is the default metric."""
        if loss is not None:
            raise InputError(f"{type(self).__name__} has its own loss. Compile it without `loss`.")
        optimizer = keras.optimizers.get(optimizer)
        is_half = any(layer.compute_dtype == "float16" for layer in self._flatten_layers())
        if is_half and optimizer and not isinstance(optimizer, keras.optimizers.LossScaleOptimizer):
            optimizer = keras.optimizers.LossScaleOptimizer(optimizer)
        super().compile(optimizer=optimizer, **{"metrics": ["accuracy"], **kwargs})

    def compile_from_config(self, config: dict[str, Any]) -> None:
        """Keras restores the optimizer of a model with its own `compile` only through this."""
        self.compile(**keras.saving.deserialize_keras_object(config))
        if self.built:
            self.optimizer.build(self.trainable_variables)

    def fit(self, x: Any = None, y: Any = None, *args: Any, **kwargs: Any) -> Any:
        """As Keras's. Inputs may also be paths or PIL images, and labels class names."""
        if isinstance(unseen := kwargs.get("validation_data"), tuple | list):
            kwargs["validation_data"] = (*inputs.checked(self, *unseen[:2]), *unseen[2:])
        return super().fit(*inputs.checked(self, x, y), *args, **kwargs)

    def evaluate(self, x: Any = None, y: Any = None, *args: Any, **kwargs: Any) -> Any:
        if not kwargs.get("_use_cached_eval_dataset"):  # Or else `fit` is calling, and has checked.
            x, y = inputs.checked(self, x, y)
        return super().evaluate(x, y, *args, **kwargs)

    def predict(self, x: Any, *args: Any, **kwargs: Any) -> Any:
        return super().predict(inputs.checked(self, x)[0], *args, **kwargs)

    def check_weights(self) -> None:
        for weight in self.weights:
            if not np.isfinite(weight.numpy()).all():
                raise InputError(
                    f"The weight {weight.path} holds NaN or infinite values. Train again, with a "
                    "lower learning rate."
                )

    def save(self, *args: Any, **kwargs: Any) -> Any:
        self.check_weights()
        return super().save(*args, **kwargs)

    def train_step(self, data: Any) -> dict[str, tf.Tensor]:
        with tf.GradientTape() as tape:
            loss, logs = self._measure(data, training=True)
            loss = self.optimizer.scale_loss(loss)
        weights = self.trainable_weights
        self.optimizer.apply_gradients(zip(tape.gradient(loss, weights), weights, strict=True))
        return logs

    def test_step(self, data: Any) -> dict[str, tf.Tensor]:
        return self._measure(data, training=False)[1]

    def _measure(self, data: Any, training: bool) -> tuple[tf.Tensor, dict[str, tf.Tensor]]:
        """This replica's share of the batch's loss, and the logs."""
        batch = images, labels, weights = keras.utils.unpack_x_y_sample_weight(data)
        count, shared = tf.shape(images)[0], replicas.are_several()
        x, y, w = replicas.never_empty(batch) if shared else batch
        x = self.to_network(x, augment=training)
        self._clear_losses()  # Left by the networks' last call; `__call__` would clear them.
        probabilities, terms = self.forward(x, class_indices(y), training)

        w = 1.0 if w is None else tf.cast(tf.reshape(w, [-1]), x.dtype)
        means = {name: tf.reduce_mean(w * term) for name, term in terms.items()}
        weighted = [self.term_weights.get(name, 1.0) * mean for name, mean in means.items()]
        self.extra_trackers.add(name for name in means if name not in self.term_weights)
        means["loss"] = loss = tf.add_n(weighted + [tf.reduce_sum(f32(e)) for e in self.losses])
        for metric in self.metrics:
            if metric.name in means:
                metric.update_state(means[metric.name], sample_weight=count)
        if shared:
            loss, probabilities = loss * f32(count) / replicas.batch_size(), probabilities[:count]
        return loss, self.compute_metrics(images, labels, probabilities, weights)

    @property
    def metrics(self) -> list[keras.Metric]:
        return [*super().metrics, *self.extra_trackers.by_name.values()]

    def export(
        self,
        filepath: Any,
        format: str = "tf_saved_model",
        verbose: bool | None = None,
        *args: Any,
        abstain_rate: float | None = None,
        **kwargs: Any,
    ) -> None:
        """Writes a SavedModel that needs TensorFlow alone, or with `format="litert"` a .tflite.

        Other formats and arguments go to `keras.Model.export`, which gives only probabilities.
        """
        self.check_weights()
        if format == "tf_saved_model" and not (args or kwargs):
            return exporting.saved_model(self, filepath, abstain_rate, verbose is not False)
        if format == "litert" and not (args or kwargs):
            return exporting.litert(self, filepath, abstain_rate)
        if abstain_rate is not None:
            raise InputError("Keras's own exports cannot abstain. Leave out `abstain_rate`.")
        if not args:
            kwargs.setdefault("input_signature", [tf.TensorSpec((None, *self.example_shape))])
        return super().export(filepath, format, verbose, *args, **kwargs)

    def functional(self, logits: bool = True) -> keras.Model:
        """A view with `.inputs` and `.outputs`, for attribution and robustness libraries."""
        return functional.view(self, logits)

    def get_config(self) -> dict[str, Any]:
        return {
            "format_version": FORMAT_VERSION,
            "name": self.name,
            "trainable": self.trainable,
            "num_classes": self.num_classes,
            "class_names": list(self.class_names),
            "pixel_ranges": [list(one) for one in self.reading.ranges],
            "ink": self.reading.ink,
            "value_range": self.value_range and list(self.value_range),
            **{
                name: keras.saving.serialize_keras_object(getattr(self, name))
                for name in ("augmentation", "backbone", *self.saved_layers)
            },
            **{f"{name}_weight": weight for name, weight in self.term_weights.items()},
        }

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        arguments = dict(config)
        version = arguments.pop("format_version")
        if version > FORMAT_VERSION:
            raise InputError(
                f"This model was saved in format {version}, and this release reads up to "
                f"{FORMAT_VERSION}. Upgrade prob-psenn-tf."
            )
        for name, value in arguments.items():
            if isinstance(value, dict):
                arguments[name] = keras.saving.deserialize_keras_object(value)
        return cls(**arguments)


class _Trackers:
    """The running means of loss terms that first show in a step, when Keras has locked a model."""

    def __init__(self) -> None:
        self.by_name: dict[str, keras.Metric] = {}

    def add(self, names: Iterable[str]) -> None:
        for name in (name for name in names if name not in self.by_name):
            with tf.init_scope():
                self.by_name[name] = keras.metrics.Mean(name=name)


def f32(x: tf.Tensor) -> tf.Tensor:
    """For a network's output, which has 16 bits under mixed precision."""
    return tf.cast(x, tf.float32)


def class_indices(labels: Any) -> tf.Tensor:
    """Returns [B] class indices for labels of shape [B], [B, 1] or one-hot [B, c]."""
    labels = tf.convert_to_tensor(labels)
    if labels.shape.rank == 2 and labels.shape[1] != 1:
        labels = tf.argmax(labels, axis=1)
    return tf.cast(tf.reshape(labels, [-1]), tf.int32)


def _logs(p: tf.Tensor) -> tf.Tensor:
    return tf.math.log(tf.maximum(p, np.finfo(np.float32).tiny))
