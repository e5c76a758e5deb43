"""What the paper's model and the model with parts share: they answer from sampled prototypes."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from typing import Any, cast

import keras
import numpy as np
import tensorflow as tf
from numpy.typing import ArrayLike

from prob_psenn_tf import checks, notices
from prob_psenn_tf.answers import Answers, Comparison, Summary, Uncertainty
from prob_psenn_tf.data import Split
from prob_psenn_tf.data.splits.grouping import are_equal_by_chance
from prob_psenn_tf.decisions.calibration_set import CalibrationSet
from prob_psenn_tf.decisions.promise import Promise
from prob_psenn_tf.decisions.scaling import Scaling
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.explain.explainer import Explainer
from prob_psenn_tf.extensions import own_layers
from prob_psenn_tf.fitted import answering, fresh
from prob_psenn_tf.fitted.answering import calibrated
from prob_psenn_tf.fitted.distances import Distances
from prob_psenn_tf.fitted.examples import choose
from prob_psenn_tf.fitted.novelty import EVEN, Emphasis, Novelty
from prob_psenn_tf.fitted.seen import Seen
from prob_psenn_tf.fitted.state import Fitted
from prob_psenn_tf.fitted.survey import Survey, as_split, survey
from prob_psenn_tf.inputs.checking import labels_from
from prob_psenn_tf.inputs.kind import Inputs
from prob_psenn_tf.method import head, uncertainty
from prob_psenn_tf.method.distances import Distance
from prob_psenn_tf.models.deciding import DecidingClassifier
from prob_psenn_tf.models.terms import Terms
from prob_psenn_tf.serving.exporting import Served


class PrototypeClassifier(DecidingClassifier):
    """Predicts by Eq. 2, from the distances to N sets of prototypes.

    Training samples new sets in each step. Everything else uses N sets whose noise is saved with
    the weights, so an input's answer does not depend on the call, the batch or the process.

    A subclass sets `encoder`, `prototypes` and `latent_dim`, and writes `forward` and the methods
    that are left open here. The arguments are as for `ProbPSENN`.
    """

    def __init__(
        self,
        num_classes: int,
        term_weights: Mapping[str, float],
        *,
        train_samples: int,
        inference_samples: int,
        int_floor: float | None,
        seed: int | None,
        scaling: Mapping[str, Sequence[float]] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(num_classes, term_weights, **kwargs)
        checks.at_least(1, train_samples=train_samples)
        checks.at_least(2, inference_samples=inference_samples)  # U_A needs a variance.
        self.train_samples, self.inference_samples = int(train_samples), int(inference_samples)
        self.int_floor, self.seed = int_floor, seed
        self.scaling = Scaling(**{name: tuple(x) for name, x in (scaling or {}).items()})
        self.seed_generator = keras.random.SeedGenerator(seed)
        self.assessed_at_a_time = uncertainty.inputs_at_a_time(inference_samples, num_classes)

    # What a subclass writes.

    @property
    def phi(self) -> Distance:
        """From the encoder's output and [N, c, l] prototypes to [B, N, c] distances."""
        raise NotImplementedError

    def compare(self, x: tf.Tensor) -> Comparison:
        """Encodes inputs in the network's range once, and compares them with the prototypes."""
        raise NotImplementedError

    def explainer(self) -> Explainer:
        """All that explanations are made from. It holds until the weights change."""
        raise NotImplementedError

    def example_entries(self, kept: Split, inputs: Inputs, pictures: Any) -> list[Any]:
        """What to keep of some training examples, given their inputs and any 0-255 pictures."""
        raise NotImplementedError

    def refitted(self, train: Split, unseen: Inputs, before: Fitted) -> list[Any]:
        """What `fit_reference` fits for this model alone, given what it had `before` it trained."""
        raise NotImplementedError

    def extra_terms(self, x: tf.Tensor, y: tf.Tensor, z: tf.Tensor, r: tf.Tensor) -> Terms:
        """Override this to add to the loss. Return each term by its name, weighted: [B].

        Args:
            x: The inputs, as the encoder sees them.
            y: [B] class indices.
            z: [B, l] codes.
            r: [N, c, l], this step's prototype sets.

        Returns:
            The terms, by the names that they are logged as.

        Examples:
            >>> class Compact(pp.ProbPSENN):
            ...     def extra_terms(self, x, y, z, r):
            ...         return {"norm": 0.1 * keras.ops.sum(z**2, axis=1)}
            >>> "norm" in Compact(*pp.autoencoders.cnn((28, 28, 1)), 10).loss_terms(images, labels)
            True
        """
        return {}

    # The prototypes.

    def build_prototypes(self) -> None:
        shape = (self.num_classes, self.latent_dim)
        if not self.prototypes.built:
            self.prototypes.build(shape)
        own_layers.check(self.prototypes, shape)

        # A seed would not do: it gives other samples under XLA.
        noise = self._noise(self.inference_samples, self.seed_generator.next())
        self.inference_noise = self.add_weight(noise.shape, name="inference_noise", trainable=False)
        self.inference_noise.assign(noise)

    def prototype_sets(self, training: bool = False) -> tf.Tensor:
        """Returns the [N, c, l] prototypes behind every prediction, or new ones in training."""
        noise = self.inference_noise
        if training:
            noise = self._noise(self.train_samples, self.seed_generator.next())
        return own_layers.of(self.prototypes).samples(tf.convert_to_tensor(noise))

    def draw_prototypes(self, count: int, seed: int = 0) -> tf.Tensor:
        """Returns `count` new prototype sets: [count, c, l]."""
        checks.at_least(1, count=count)
        return own_layers.of(self.prototypes).samples(self._noise(count, (seed, 0)))

    def _noise(self, count: int, seed: Any) -> tf.Tensor:
        return own_layers.of(self.prototypes).noise(count, tf.cast(seed, tf.int32))

    # The graphs.

    def probabilities(self, x: tf.Tensor, training: bool) -> tf.Tensor:
        z = self.encoder(x, training=training)
        return head.prediction(calibrated(self.phi(z, self.prototype_sets(training)), self.scaling))

    def logits(self, images: tf.Tensor) -> tf.Tensor:
        return head.log_prediction(calibrated(self._distances(images), self.scaling))

    def answers(self, images: tf.Tensor) -> Answers:
        return answering.answers(
            self.compare(self.to_network(images)), self.reference.fitted, self.scaling
        )

    def _distances(self, images: tf.Tensor) -> tf.Tensor:
        return self.compare(self.to_network(images)).distances

    def _summary(self, images: tf.Tensor) -> Summary:
        comparison = self.compare(self.to_network(images))
        codes, features, d = comparison[:3]
        p = head.prediction(calibrated(d, self.scaling))
        return Summary(
            codes, features, p, uncertainty.mean_distances(d), answering.strangest(comparison)
        )

    def _slopes(self, images: tf.Tensor, direction: tf.Tensor) -> tf.Tensor:
        with tf.GradientTape() as tape:
            tape.watch(images)
            margin = head.log_prediction(self._distances(images)) * direction
        return tape.gradient(margin, images)

    # Uncertainties and explanations: Secs. 3.2 to 3.4. Novelty and abstention are ours.

    def check_reference(self) -> None:
        self.reference.current(Distances)

    def distances(self, images: Inputs) -> np.ndarray:
        """Returns the distance from each image to each prototype of each set: [B, N, c].

        Args:
            images: Arrays, PIL images or paths.

        Returns:
            An array, whose axes are the images, the sets and the classes.

        Examples:
            >>> model.distances(images).shape
            (8, 30, 10)
        """
        return self.run(self._distances, images)

    def summarise(self, images: Inputs) -> Summary:
        return self.run(self._summary, images)

    def uncertainty(self, images: Inputs) -> Uncertainty:
        """Returns the five uncertainties of each image. Needs `fit_reference`.

        Args:
            images: Arrays, PIL images or paths.

        Returns:
            An array for each of the five, with values from 0 to 1.

        Examples:
            >>> model.uncertainty(images).explanation_epistemic.shape
            (8,)
        """
        return cast(Uncertainty, self.assess(images).uncertainty)

    def explainer_with(self, phi: Distance, decode: Callable[..., np.ndarray] | None) -> Explainer:
        def slopes(*arguments: np.ndarray) -> np.ndarray:
            self.check_reference()
            return self.graphs.of(self._slopes)(*arguments).numpy()

        self.check_reference()
        return Explainer(
            class_names=tuple(self.class_names),
            kind=self.kind,
            sets=self.graphs.once(self.prototype_sets).numpy(),
            phi=phi,
            scaling=self.scaling,
            fitted=self.reference.fitted,
            decoder=decode,
            assess=self.assess,
            slopes=slopes,
        )

    def served(self, promise: Promise) -> Served:
        fitted = self.reference.fitted
        if fitted.distances or fitted.novelty:
            self.reference.current(Distances if fitted.distances else Novelty)
        else:
            notices.warn("The export has no uncertainties before `fit_reference`.")
        return super().served(promise)

    # What is fitted after training.

    def fit_reference(
        self,
        images: Split | Inputs,
        labels: ArrayLike | None = None,
        *,
        held_out: Split | Inputs | None = None,
    ) -> None:
        """Records how far the training images are from their own classes, for U_E (Eq. 4).

        Takes a dataset's split, arrays, or a batched `tf.data.Dataset` of (images, labels), not
        augmented. With `held_out`, the same pass does `fit_novelty` too, and a split's labels also
        allow an error rate and a coverage. After more training it fits all that the model had
        again, and names what it cannot.

        Args:
            images: The training images, or their split.
            labels: Their classes, unless `images` has them.
            held_out: Images, or a labelled split, that trained and tuned nothing.

        Examples:
            >>> model.fit_reference(digits.train, held_out=digits.validation.images)
        """
        before = self.reference.fitted if self.reference.is_stale else Fitted()
        self._check_held_out(held_out, images)
        found = self.survey(images, labels)
        entries: list[Any] = [Distances.fit(found.labels, found.mean_distances)]
        if held_out is not None:
            entries += self._novelty_entries(found, held_out)
        if not isinstance(images, tf.data.Dataset):
            train = (
                images if isinstance(images, Split) else as_split(self.kind, images, found.labels)
            )
            train = dataclasses.replace(train, labels=found.labels)
            unseen = held_out.images if isinstance(held_out, Split) else held_out
            if unseen is None or isinstance(unseen, tf.data.Dataset):
                unseen = train.images
            entries += self.refitted(train, unseen, before)
            if kept := before.examples:
                entries += self._examples(train, len(kept.labels), bool(len(kept.files)))
        self.reference.add(*entries)

    def fit_novelty(
        self, images: Split | Inputs, labels: ArrayLike | None = None, *, held_out: Split | Inputs
    ) -> None:
        """Fits the novelty score to the training images, and records the scores of `held_out`.

        Takes what `fit_reference` takes. The held-out images set every abstention threshold, so
        they must be like the inputs to come, and must have trained and tuned nothing.

        Args:
            images: The training images, or their split.
            labels: Their classes, unless `images` has them.
            held_out: Images, or a labelled split, that trained and tuned nothing.

        Examples:
            >>> model.fit_novelty(digits.train, held_out=digits.validation.images)
        """
        if self.reference.is_stale:
            return self.fit_reference(images, labels, held_out=held_out)
        self._check_held_out(held_out, images)
        self.reference.add(*self._novelty_entries(self.survey(images, labels), held_out))

    @property
    def emphasis(self) -> Emphasis:
        """Of the novelty score's terms."""
        return EVEN

    def check_novelty(self) -> None:
        self.reference.current(Novelty)

    def calibration_of(self, split: Split) -> CalibrationSet:
        examples = self.reference.fitted.examples
        if examples and not (self.kind.has_pictures or are_equal_by_chance(split.images)):
            fresh.check_not_rounded(self.encode(split.images), examples.codes)
        return self._calibration(self.reference.current(Novelty), split)

    def set_scaling(self, scaling: Scaling) -> None:
        self.scaling = scaling
        self.forget_graphs()

    def keep_examples(
        self, split: Split, at_most: int = 2000, thumbnails: bool = True, *, inputs: Any = None
    ) -> None:
        """Keeps training examples' codes and ids, and by default their pictures.

        Args:
            split: The training examples.
            at_most: How many to keep. The classes take turns.
            thumbnails: Whether to keep their pictures.
            inputs: The split's features, which spare embedding it again.

        Examples:
            >>> model.keep_examples(digits.train, at_most=100)
            >>> len(model.explain(images[0]).neighbours)
            8
        """
        self.reference.add(*self._examples(split, at_most, thumbnails, inputs))

    def survey(self, images: Split | Inputs, labels: ArrayLike | None) -> Survey:
        if isinstance(images, Split):
            images, labels = images.images, images.labels
        return survey(self.summarise, self.class_names, self.kind.batch(images), labels)

    def _check_held_out(self, held_out: Split | Inputs | None, train: Split | Inputs) -> None:
        if held_out is None or isinstance(held_out, tf.data.Dataset):
            return
        fitted, seen = self.reference.fitted, self.reference.fitted.seen
        trained_on_all = fitted.calibration and fitted.calibration.out_of_fold
        if Seen in fitted.left_out and trained_on_all and isinstance(held_out, Split):
            raise InputError(fresh.CANNOT_TELL)
        if not isinstance(train, tf.data.Dataset):
            seen = Seen.of(fresh.comparable(train, self.kind)).joined(seen)
        fresh.check(held_out, self.kind, seen)

    def _novelty_entries(self, found: Survey, held_out: Split | Inputs) -> list[Any]:
        novelty = found.novelty(not self.kind.is_drawn, self.emphasis)
        if isinstance(held_out, Split):
            labels = labels_from(self.class_names, held_out.labels)
            return [
                novelty,
                self._calibration(novelty, dataclasses.replace(held_out, labels=labels)),
            ]
        earlier = Fitted() if self.reference.is_stale else self.reference.fitted
        if earlier.novelty and earlier.calibration and earlier.calibration.count:
            # The labelled answers' scores must stay on the scale of the new threshold.
            scores = self.scored(earlier.novelty, held_out)[1]
            return [dataclasses.replace(earlier.calibration, familiar=scores)]
        return [novelty, CalibrationSet.unlabelled(self.scored(novelty, held_out)[1])]

    def _calibration(self, novelty: Novelty, split: Split) -> CalibrationSet:
        return CalibrationSet.of(split, *self.scored(novelty, split.images))

    def scored(self, novelty: Novelty, images: Inputs) -> tuple[np.ndarray, np.ndarray]:
        """Their probabilities, and their scores by a `novelty` that need not be the model's yet."""
        summary = self.summarise(images)
        terms = novelty.terms(summary.features, summary.mean_distances, summary.strangest)
        return summary.probabilities, terms.numpy().sum(axis=1)

    def _examples(
        self, split: Split, at_most: int, thumbnails: bool, inputs: Any = None
    ) -> list[Any]:
        kept = split.take(chosen := choose(split.labels, at_most))
        are_images = self.kind.has_pictures and kept.images.shape[1:] == self.kind.shape
        pictures = self.kind.to_pixels(kept.images) if thumbnails and are_images else ()
        return self.example_entries(
            kept, kept.images if inputs is None else inputs[chosen], pictures
        )

    def get_config(self) -> dict[str, Any]:
        names = ("train_samples", "inference_samples", "int_floor", "seed")
        own = {name: getattr(self, name) for name in names}
        return super().get_config() | own | {"scaling": dataclasses.asdict(self.scaling)}
