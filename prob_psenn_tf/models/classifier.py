"""What Prob-PSENN and its baselines share: their inputs, their answers and their files."""

import dataclasses
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, Self

import keras
import numpy as np
import tensorflow as tf
from numpy.typing import ArrayLike

from prob_psenn_tf import checks, files, forks, inputs, notices
from prob_psenn_tf.answers import Answers
from prob_psenn_tf.assessment import Assessment
from prob_psenn_tf.data import Split
from prob_psenn_tf.data.columns import VectorColumns
from prob_psenn_tf.data.images.formats import Source
from prob_psenn_tf.data.images.lazy import LazyImages
from prob_psenn_tf.data.images.scale import Reading
from prob_psenn_tf.data.readers import in_own_pixels, rescale
from prob_psenn_tf.decisions.calibration_set import CalibrationSet
from prob_psenn_tf.decisions.policy import Policy
from prob_psenn_tf.decisions.promise import Promise
from prob_psenn_tf.decisions.scaling import Scaling
from prob_psenn_tf.decisions.shares import ByClass
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.fitted.seen import Seen
from prob_psenn_tf.inputs.batching import in_batches, never_alone
from prob_psenn_tf.inputs.checking import checked, class_indices, labels_from
from prob_psenn_tf.inputs.embedding import Embedder
from prob_psenn_tf.inputs.kind import Inputs
from prob_psenn_tf.inputs.pixels import common_background
from prob_psenn_tf.method import uncertainty
from prob_psenn_tf.migrations import models as migrations
from prob_psenn_tf.models.graphs import Graphs
from prob_psenn_tf.models.protocols import HasPrototypes
from prob_psenn_tf.models.reference import FORMAT_VERSION, Checksum, Reference
from prob_psenn_tf.models.terms import TermModel, Terms, f32
from prob_psenn_tf.saving import EXAMPLES, MODEL, RECORD, check_loadable
from prob_psenn_tf.serving import exporting, functional, suffixes
from prob_psenn_tf.text import printable

_NOTHING_HELD_OUT = (
    "`abstain_rate`, `error_rate`, `coverage` and `sensitivity` need a Prob-PSENN with held-out "
    'scores. Train one with `preset="recommended"`, or with `held_out=3000`.'
)


class Classifier(TermModel):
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
        reading: How its dataset's files became pixels.
        columns: How its table's rows became vectors.

    Examples:
        >>> isinstance(model, pp.Classifier)
        True
    """

    network_range: ClassVar[tuple[float, float]] = (-1.0, 1.0)
    """Black and white, as the networks inside the model see them."""

    saved_layers: ClassVar[tuple[str, ...]] = ()
    """The arguments that are layers, and kept as attributes of the same names."""

    fewest_classes: ClassVar[int] = 2

    assessed_at_a_time = 256

    scaling = Scaling()
    """What calibrates the probabilities of a model with prototypes."""

    def __init__(
        self,
        num_classes: int,
        term_weights: Mapping[str, float],
        *,
        class_names: Sequence[str] | None = None,
        value_range: Sequence[float] | None = (0, 255),
        augmentation: keras.Layer | None = None,
        backbone: keras.Layer | None = None,
        reading: Reading = Reading(),
        columns: VectorColumns = VectorColumns(),
        **kwargs: Any,
    ) -> None:
        super().__init__(term_weights, **kwargs)
        checks.at_least(self.fewest_classes, num_classes=num_classes)
        names = tuple(map(str, range(num_classes) if class_names is None else class_names))
        if len(names) != num_classes:
            raise InputError(f"Expected {num_classes} class names. Received: {len(names)}.")
        if value_range is not None and (len(value_range) != 2 or value_range[0] >= value_range[1]):
            raise InputError(f"Expected `value_range` as (black, white). Received: {value_range}.")
        if backbone is not None and tuple(value_range or ()) != (0, 255):
            raise InputError("A `backbone` takes images from 0 to 255. Leave out `value_range`.")
        self.num_classes, self.class_names = int(num_classes), names
        self.augmentation, self.backbone, self.graphs = augmentation, backbone, Graphs()
        self.columns = columns
        self.reference: Reference = Reference(Checksum(self), self.graphs.clear)
        self.kind: inputs.Kind = inputs.Pixels(  # Until `build` knows the shape.
            (),
            None if value_range is None else tuple(map(float, value_range)),
            self.network_range,
            reading,
            lambda: self.graphs.once(self._background),
        )

    def build_parts(self, blank: tf.Tensor) -> None:
        """Creates the weights.

        Args:
            blank: A batch of one blank example, as the networks take it.
        """
        raise NotImplementedError

    def probabilities(self, x: tf.Tensor, training: bool) -> tf.Tensor:
        """Returns [B, c] class probabilities.

        Args:
            x: A batch of inputs, in the network's range.
            training: Whether `fit` is calling.
        """
        raise NotImplementedError

    def build(self, input_shape: Sequence[Any]) -> None:
        inner = input_shape[1:] if self.backbone is None else self.encoder.input_shape[1:]
        if isinstance(self.kind, inputs.Pixels):
            self.kind = inputs.chosen(
                self.kind, input_shape[1:], self.embedder(), inner, self.columns
            )
        with tf.init_scope():
            self.build_parts(tf.zeros((1, *inner)))

    def embedder(self) -> Embedder | None:
        """What turns images into the networks' inputs, if the model has a backbone."""
        return None if self.backbone is None else Embedder(self.backbone)

    def build_like(self, network: keras.Layer) -> None:
        """Builds now if `network` knows its input shape; otherwise loading or a batch will."""
        shape = getattr(network, "input_shape", None)
        if shape is not None and self.backbone is not None:
            shape = (None, *self.backbone.size, 3)
        if shape is not None and None not in shape[1:]:
            self.build((None, *shape[1:]))

    @property
    def trainable_variables(self) -> list[keras.Variable]:
        """A backbone's are left out here, since freezing them would change its owner's network."""
        frozen = {id(variable) for variable in self.backbone.variables} if self.backbone else set()
        return [variable for variable in super().trainable_variables if id(variable) not in frozen]

    @property
    def trainable_weights(self) -> list[keras.Variable]:
        trained = {id(variable) for variable in self.trainable_variables}
        return [weight for weight in super().trainable_weights if id(weight) in trained]

    # Inputs.

    @property
    def value_range(self) -> tuple[float, ...] | None:
        return self.kind.value_range

    def take_columns(self, columns: VectorColumns) -> None:
        """Has a model that trained on a table's centred vectors take the table itself."""
        assert isinstance(self.kind, inputs.Vectors)
        self.columns, self.kind = columns, dataclasses.replace(self.kind, columns=columns)
        self.forget_graphs()

    def forget_graphs(self) -> None:
        """After a change to anything but a weight that they compute with."""
        self.graphs.clear()
        self.train_function = self.test_function = self.predict_function = None

    def read_image(self, path: Source, ink: bool | None = None) -> np.ndarray:
        """Loads a file as training did. With `ink`, a drawn mark is prepared as MNIST's were.

        Args:
            path: A file or a PIL image.
            ink: By default, as in training.

        Returns:
            Its pixels, at the model's size and in its `value_range`.

        Examples:
            >>> model.read_image("examples/drawn.png", ink=True).shape
            (28, 28, 1)
        """
        return self.kind.read(path, ink)

    def to_network(self, images: Inputs, augment: bool = False) -> tf.Tensor:
        x = self._shaped(tf.cast(images, self.kind.dtype))
        if augment and self.augmentation is not None and self.backbone is None:
            x = self.augmentation(rescale(x, self.kind.own_range, (0, 1)), training=True)
            return rescale(f32(x), (0, 1), self.network_range)
        return self.kind.to_network(x)

    def run(self, function: Callable[[tf.Tensor], Any], images: Inputs, at_most: int = 256) -> Any:
        """Runs TensorFlow code on images, a batch at a time, and returns arrays."""
        eager = self.run_eagerly or tf.config.functions_run_eagerly()
        graph = (lambda x: function(f32(x))) if eager else self.graphs.of(function)
        graph = graph if self.backbone else never_alone(graph)
        return in_batches(lambda x: graph(self._shaped(x)), self.kind.batch(images), at_most)

    def _shaped(self, x: Any) -> Any:
        if not self.built:
            self.build(tuple(x.shape))
        return self.kind.shaped(x)

    def _background(self) -> float | None:
        if not isinstance(self, HasPrototypes):
            return None
        drawn = self.kind.to_pixels(self.decoded_prototypes()[0])
        return common_background(drawn.reshape(-1, *self.kind.image_shape))

    # Answers.

    def call(self, images: tf.Tensor, training: bool = False) -> tf.Tensor:
        if tf.executing_eagerly():
            checked(self.kind, self.class_names, images)
        return self.probabilities(self.to_network(images), training)

    def logits(self, images: tf.Tensor) -> tf.Tensor:
        """The logs of the [B, c] probabilities, as differentiable TensorFlow code.

        Args:
            images: A batch, as an array or a tensor.

        Returns:
            A tensor.

        Examples:
            >>> model.logits(images).shape
            TensorShape([8, 10])
        """
        return _logs(self.probabilities(self.to_network(images), training=False))

    def answers(self, images: tf.Tensor) -> Answers:
        """All that the model says about a batch, from one pass: the graph behind `assess`."""
        p = self.probabilities(self.to_network(images), training=False)
        return Answers(p, _logs(p), {"total": uncertainty.entropy(tf.cast(p, tf.float64))})

    def assess(
        self,
        images: Inputs,
        abstain_rate: float | None = None,
        *,
        error_rate: float | None = None,
        coverage: float | None = None,
        per_class: bool = False,
        sensitivity: ByClass | None = None,
    ) -> Assessment:
        """Answers for arrays, PIL images or paths, with whatever uncertainties the model has.

        Args:
            images: The inputs.
            abstain_rate: The share of familiar inputs to set aside as novel.
            error_rate: The most that may be wrong of the answers that are given.
            coverage: How often a shortlist must hold the true class.
            per_class: Whether those two must hold for each class.
            sensitivity: For some classes, the least share that must be found, as {"ill": 0.9}.

        Returns:
            The probabilities, the answers, their uncertainties, and any decision and shortlist.

        Examples:
            >>> a = model.assess(["examples/three.png"], abstain_rate=0.05)
            >>> a.labels, a.decision.abstain
            (array([3]), array([False]))
        """
        self.check_reference()
        return self.assessment(
            images, Promise(abstain_rate, error_rate, coverage, per_class, sensitivity)
        )

    def check_reference(self) -> None:
        """Refuses to assess if something that the uncertainties need is missing."""

    def assessment(self, images: Inputs, promise: Promise) -> Assessment:
        policy, images = self.policy(promise), self.kind.listed(images)
        answers = self.run(self.answers, images, self.assessed_at_a_time)
        if answers.boxes is not None:
            sizes = self.kind.sizes(images)[:, None]
            answers = answers._replace(boxes=in_own_pixels(answers.boxes, self.kind.shape, sizes))
        assessment = Assessment.of(answers, tuple(self.class_names), policy)
        if assessment.warning:
            notices.warn(assessment.warning)
        return assessment

    def policy(self, promise: Promise) -> Policy | None:
        """The thresholds that keep a promise, if one is asked for."""
        if not promise:
            return None
        fitted = self.reference.fitted
        if not (fitted.calibration or CalibrationSet in fitted.outdated):
            raise InputError(_NOTHING_HELD_OUT)
        self.reference.current(CalibrationSet)
        return self.graphs.once(self._policy, promise)

    def _policy(self, promise: Promise) -> Policy:
        calibration, shares = self.reference.current(CalibrationSet), self.scaling.stated_shares
        return Policy.of(promise, calibration, tuple(self.class_names), shares)

    def loss_terms(self, images: Inputs, labels: ArrayLike) -> Terms:
        """Returns each unweighted loss term, per example, as `evaluate` computes it.

        Args:
            images: A batch, as an array or a tensor.
            labels: Their classes' indices or names.

        Returns:
            A [B] tensor for each term, by its name.

        Examples:
            >>> sorted(model.loss_terms(images, labels))
            ['int', 'nll', 'rec']
        """
        y = labels_from(self.class_names, labels) if tf.executing_eagerly() else labels
        return self.forward(self.to_network(images), class_indices(y), training=False)[1]

    # Keras's own verbs, which here also take paths, PIL images and class names.

    def fit(self, x: Any = None, y: Any = None, *args: Any, **kwargs: Any) -> Any:
        if isinstance(unseen := kwargs.get("validation_data"), tuple | list):
            pair = checked(self.kind, self.class_names, *unseen[:2])
            kwargs["validation_data"] = (*pair, *unseen[2:])
        forks.check()
        history = super().fit(*checked(self.kind, self.class_names, x, y), *args, **kwargs)
        if isinstance(x, np.ndarray | LazyImages):
            self.reference.remember(Seen.of(Split(x, np.zeros(len(x), int))))
        return history

    def evaluate(self, x: Any = None, y: Any = None, *args: Any, **kwargs: Any) -> Any:
        forks.check()
        return super().evaluate(*checked(self.kind, self.class_names, x, y), *args, **kwargs)

    def predict(self, x: Any, *args: Any, **kwargs: Any) -> Any:
        forks.check()
        return super().predict(checked(self.kind, self.class_names, x)[0], *args, **kwargs)

    # Files.

    def save(
        self, filepath: Any, overwrite: bool | None = None, *, examples: bool = False, **kwargs: Any
    ) -> None:
        """As Keras's. The file tells of no training example or group, unless `examples` is set.

        Unless `overwrite` is given, it replaces only a file that we wrote, unchanged.

        Args:
            filepath: Its name must end in .keras.
            overwrite: Whether to replace any file that is there.
            examples: Whether to include the training examples that explanations show.
            **kwargs: For `keras.Model.save`.

        Examples:
            >>> model.save("shared.keras")
        """
        if str(filepath).endswith((".h5", ".hdf5")):
            raise InputError(f"{filepath} could not be loaded again. End its name in .keras.")
        self.check_weights()
        check_loadable(self.get_config())
        is_local = isinstance(filepath, str | os.PathLike) and "://" not in str(filepath)
        with self.reference.saving_examples(examples):
            if overwrite is not None or not is_local:
                super().save(filepath, overwrite is not False, **kwargs)
            else:
                with files.replacing(filepath) as new:
                    super().save(new, **kwargs)
        # A run folder must not lose what its model's file now leaves out.
        if is_local and (path := Path(filepath)).name == MODEL and path.with_name(RECORD).exists():
            self.reference.save_examples(path.with_name(EXAMPLES), force=bool(overwrite))

    def __reduce__(self) -> Any:
        """A pickle or a copy is the whole model, with its training examples."""
        with self.reference.saving_examples():
            return super().__reduce__()

    def export(
        self,
        filepath: Any,
        format: str | None = None,
        verbose: bool | None = None,
        *args: Any,
        abstain_rate: float | None = None,
        error_rate: float | None = None,
        coverage: float | None = None,
        per_class: bool = False,
        sensitivity: ByClass | None = None,
        **kwargs: Any,
    ) -> None:
        """Writes an .onnx file, a .tflite for LiteRT, or a folder with a SavedModel.

        The suffix picks the format, and it keeps the promises that `assess` takes. Another `format`
        and further arguments go to `keras.Model.export`, which gives only probabilities.

        Args:
            filepath: The file or the folder.
            format: "onnx", "litert", "tf_saved_model", or one of Keras's. By default, as the suffix
                says.
            verbose: Whether to say what was written.
            *args: For `keras.Model.export`.
            abstain_rate: As for `assess`.
            error_rate: As for `assess`.
            coverage: As for `assess`.
            per_class: As for `assess`.
            sensitivity: As for `assess`.
            **kwargs: For `keras.Model.export`.

        Examples:
            >>> model.export("digits.onnx", abstain_rate=0.05)
            Exported to digits.onnx
        """
        self.check_weights()
        format = format or suffixes.format_of(filepath)
        promise = Promise(abstain_rate, error_rate, coverage, per_class, sensitivity)
        if format in exporting.FORMATS and not (args or kwargs):
            exporting.write(self.served(promise), filepath, format)
        elif promise:
            raise InputError("Keras's own exports cannot abstain. Leave out the rates.")
        else:
            if not args:
                spec = tf.TensorSpec((None, *self.kind.shape), self.kind.dtype)
                kwargs.setdefault("input_signature", [spec])
            with files.replacing(filepath) as new:
                super().export(os.fspath(new), format, False, *args, **kwargs)
        if verbose is not False:
            policy = self.policy(promise)
            for sentence in (*policy.sensitivities, *policy.notes) if policy else ():
                print(printable(sentence))
            if format == "litert":  # Its outputs hold no text.
                print(f"Its classes, in order: {printable(', '.join(self.class_names))}")
            print(f"Exported to {printable(filepath)}")

    def served(self, promise: Promise) -> exporting.Served:
        policy = self.policy(promise)
        return exporting.Served(self, self.kind, tuple(self.class_names), self.answers, policy)

    def functional(self, logits: bool = True) -> keras.Model:
        """A view with `.inputs` and `.outputs`, for attribution and robustness libraries.

        Args:
            logits: Whether its outputs are the logs of the probabilities.

        Returns:
            A Keras model that shares this one's weights.

        Examples:
            >>> model.functional().output_shape
            (None, 10)
        """
        return functional.view(self, self.logits, self.kind, self.num_classes, logits)

    def check_weights(self) -> None:
        for weight in self.weights:
            if not np.isfinite(weight.numpy()).all():
                raise InputError(
                    f"The weight {weight.path} holds NaN or infinite values. Train again, with a "
                    "lower learning rate."
                )

    def get_config(self) -> dict[str, Any]:
        return {
            "format_version": FORMAT_VERSION,
            "name": self.name,
            "trainable": self.trainable,
            "num_classes": self.num_classes,
            "class_names": list(self.class_names),
            "reading": dataclasses.asdict(self.kind.reading),
            "columns": dataclasses.asdict(self.columns),
            "value_range": self.value_range and list(self.value_range),
            **{
                name: keras.saving.serialize_keras_object(getattr(self, name))
                for name in ("augmentation", "backbone", *self.saved_layers)
            },
            **{f"{name}_weight": weight for name, weight in self.term_weights.items()},
        }

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        if (version := config["format_version"]) > FORMAT_VERSION:
            raise InputError(
                f"This model was saved in format {version}, and this release reads up to "
                f"{FORMAT_VERSION}. Upgrade prob-psenn-tf."
            )
        arguments = migrations.config(config, version)
        del arguments["format_version"]
        arguments["reading"] = Reading.from_dict(_plain(arguments["reading"]))
        columns = _plain(arguments["columns"])
        arguments["columns"] = VectorColumns(tuple(columns["names"]), tuple(columns["origin"]))
        for name, value in arguments.items():
            if isinstance(value, dict):
                arguments[name] = keras.saving.deserialize_keras_object(value)
        return cls(**arguments)


def _logs(p: tf.Tensor) -> tf.Tensor:
    return tf.math.log(tf.maximum(p, np.finfo(np.float32).tiny))


def _plain(value: Any) -> Any:
    """Keras saves a tuple as a tagged dict."""
    return keras.saving.deserialize_keras_object(value)
