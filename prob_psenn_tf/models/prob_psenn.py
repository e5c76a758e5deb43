"""Prob-PSENN: encode, measure the distances to sampled prototypes, take a softmax."""

from typing import Any, cast

import keras
import numpy as np
import tensorflow as tf

from prob_psenn_tf import checks, uncertainty
from prob_psenn_tf.data import Split
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.explain import exemplars, fidelity
from prob_psenn_tf.explain.exemplars import Exemplars
from prob_psenn_tf.explain.explanation import Explanation, explain
from prob_psenn_tf.models import autoencoding, cycle, distances, fitted
from prob_psenn_tf.models import prototypes as prototype_layers
from prob_psenn_tf.models.classifier import Classifier, Terms, f32
from prob_psenn_tf.models.reference import FIT_NOVELTY, FIT_REFERENCE, Checksum, Reference
from prob_psenn_tf.uncertainty import Uncertainty, conformal, measures, novelty
from prob_psenn_tf.uncertainty.assessment import Assessment


@keras.saving.register_keras_serializable("prob_psenn_tf")
class ProbPSENN(Classifier):
    """The probabilistic self-explainable neural network of Sec. 3, with the loss of Sec. 4.

    Maps [B, H, W, C] images to [B, c] probabilities. Training samples new prototypes in each step.
    Everything else uses N sets whose noise is saved with the weights, so an input's answer does
    not depend on the call, the batch or the process.

    Args:
        encoder: e, from images in [-1, 1] to [B, l] codes.
        decoder: g, from codes to images in [-1, 1].
        num_classes: c.
        covariance: "diag" or "full", for the Gaussian of each class.
        prototypes: A layer to use in place of the Gaussians; see docs/guide/extending.md.
        train_samples: N, the prototype sets sampled in a training step.
        inference_samples: N, the prototype sets behind a prediction.
        nll_weight: tau_1.
        rec_weight: tau_2.
        int_weight: tau_3.
        cycle_weight: The weight of a term that is not the paper's, which teaches the decoder to
            draw prototypes that the model itself would put in their class. It can do so by marks
            that only the model sees; see docs/guide/recommended.md.
        distance: phi: "squared" Euclidean, or "euclidean" as the paper's text has it.
        rec_reduction: REC is the "mean" over pixels, or their "sum" as the text has it.
        int_floor: The least that an example's INT can be, or `None` as the text has it.
        novelty_from_inputs: Judge novelty by the encoder's inputs, which are features already.
        seed: Seeds the sampling of prototypes.
        **kwargs: `class_names`, `value_range` (0 to 255 by default), `augmentation`, `backbone`,
            and the arguments of `keras.Model`.

    Example:
        model = ProbPSENN(*autoencoders.cnn((28, 28, 1), latent_dim=10), num_classes=10)
        model.compile(optimizer=keras.optimizers.Adam(1e-3))
        model.fit(images, labels, epochs=30, batch_size=128)
        model.fit_reference(images, labels)
        print(model.explain(images[0]))
    """

    saved_layers = ("encoder", "decoder", "prototypes")

    def __init__(
        self,
        encoder: keras.Model,
        decoder: keras.Model,
        num_classes: int,
        covariance: str = "diag",
        *,
        prototypes: keras.Layer | None = None,
        train_samples: int = 30,
        inference_samples: int = 30,
        nll_weight: float = 1.0,
        rec_weight: float = 10.0,
        int_weight: float = 0.05,
        cycle_weight: float = 0.0,
        distance: str = "squared",
        rec_reduction: str = "mean",
        int_floor: float | None = -1.0,
        novelty_from_inputs: bool = False,
        seed: int | None = None,
        **kwargs: Any,
    ) -> None:
        term_weights = {"nll": nll_weight, "rec": rec_weight, "int": int_weight}
        if cycle_weight:
            term_weights["cycle"] = cycle_weight
        super().__init__(num_classes, term_weights, **kwargs)
        checks.at_least(1, train_samples=train_samples)
        checks.at_least(2, inference_samples=inference_samples)  # U_A needs a variance.
        checks.one_of(tuple(distances.BY_NAME), distance=distance)
        checks.one_of(("mean", "sum"), rec_reduction=rec_reduction)
        if prototypes is not None and covariance != "diag":
            raise InputError("`covariance` describes the Gaussians that `prototypes` replaces.")
        if prototypes is None:
            prototypes = prototype_layers.GaussianPrototypes(covariance)
        self.encoder, self.decoder, self.prototypes = encoder, decoder, prototypes
        self.train_samples, self.inference_samples = int(train_samples), int(inference_samples)
        self.distance, self.rec_reduction, self.int_floor = distance, rec_reduction, int_floor
        self.novelty_from_inputs, self.seed = novelty_from_inputs, seed
        self.seed_generator = keras.random.SeedGenerator(seed)
        self.reference = Reference(Checksum(self), self.graphs.clear)
        self.build_like(encoder)

    def build_parts(self, blank: tf.Tensor) -> None:
        self.latent_dim = autoencoding.latent_size(self.encoder, self.decoder, blank)
        shape = (self.num_classes, self.latent_dim)
        if not self.prototypes.built:
            self.prototypes.build(shape)
        prototype_layers.check(self.prototypes, shape)
        # A seed would not do: it gives other samples under XLA.
        noise = self._noise(self.inference_samples, self.seed_generator.next())
        self.inference_noise = self.add_weight(noise.shape, name="inference_noise", trainable=False)
        self.inference_noise.assign(noise)

    # The model: Secs. 3.1 and 4.

    def prototype_sets(self, training: bool = False) -> tf.Tensor:
        """Returns the [N, c, l] prototypes behind every prediction, or new ones in training."""
        noise = self.inference_noise
        if training:
            noise = self._noise(self.train_samples, self.seed_generator.next())
        return prototype_layers.of(self.prototypes).samples(tf.convert_to_tensor(noise))

    def probabilities(self, x: tf.Tensor, training: bool) -> tf.Tensor:
        return self.latent_probabilities(self.encoder(x, training=training), training)

    def latent_probabilities(
        self, z: tf.Tensor, training: bool = False, sets: tf.Tensor | None = None
    ) -> tf.Tensor:
        """Returns the [B, c] probabilities of [B, l] points, from our prototypes or from `sets`."""
        return _prediction(
            self._distances(z, self.prototype_sets(training) if sets is None else sets)
        )

    def logits(self, images: tf.Tensor) -> tf.Tensor:
        return _log_prediction(self._one_pass(images)[2])

    def forward(self, x: tf.Tensor, y: tf.Tensor, training: bool) -> tuple[tf.Tensor, Terms]:
        r = self.prototype_sets(training)  # [N, c, l]
        terms = {}
        if "cycle" in self.term_weights:
            terms["cycle"] = tf.gather(self._cycle_loss(r, training), y)
            # The term reads the encoder, whose updates do not need it. Unless the batch waits here,
            # an optimised graph may update the encoder first, in some steps and not in others.
            with tf.control_dependencies([terms["cycle"]]):
                x = tf.identity(x)
        z = f32(self.encoder(x, training=training))  # [B, l]
        log_f = tf.nn.log_softmax(-self._distances(z, r))  # [B, N, c]
        log_p = prototype_layers.of(self.prototypes).log_prob(z)  # [B, c]

        rec = autoencoding.squared_error(x, self.decoder(z, training=training), self.rec_reduction)
        interpretability = -tf.gather(log_p, y, batch_dims=1)
        if self.int_floor is not None:
            interpretability = tf.maximum(interpretability, self.int_floor)
        terms |= {"nll": _nll(log_f, y), "rec": rec, "int": interpretability}
        return tf.reduce_mean(tf.exp(log_f), axis=1), terms | self.extra_terms(x, y, z, r)

    def extra_terms(self, x: tf.Tensor, y: tf.Tensor, z: tf.Tensor, r: tf.Tensor) -> Terms:
        """Override this to add to the loss. Return each term by its name, weighted: [B].

        Args:
            x: The inputs, as the encoder sees them.
            y: [B] class indices.
            z: [B, l] codes.
            r: [N, c, l], this step's prototype sets.
        """
        return {}

    # Answers, with their uncertainties and explanations: Secs. 3.2 to 3.4.

    def answers(self, images: tf.Tensor) -> dict[str, tf.Tensor]:
        z, features, d = self._one_pass(images)
        mean = tf.reduce_mean(d, axis=1)
        outputs = {"probabilities": _prediction(d), "logits": _log_prediction(d), "codes": z}
        outputs["nearest_distance"] = tf.reduce_min(mean, axis=1)
        if reference := fitted.distances(self.reference.arrays):
            outputs |= measures.all_five(d, reference)
        if scorer := fitted.scorer(self.reference.arrays):
            parts = scorer.parts(features, mean)
            outputs |= {"novelty": tf.reduce_sum(parts, 1), "larger_part": tf.argmax(parts, 1)}
        return outputs

    def assess(self, images: Any, abstain_rate: float | None = None) -> Assessment:
        """Answers for arrays, PIL images or paths, encoding each once. Needs `fit_reference`."""
        self.reference.read("distances", FIT_REFERENCE)
        return self._assess(images, abstain_rate)

    def uncertainty(self, images: Any) -> Uncertainty:
        """Returns the five uncertainties of each image. Needs `fit_reference`."""
        outputs = self.assess(images).outputs
        return Uncertainty(*(outputs[name] for name in measures.NAMES))

    def explain(self, image: Any, abstain_rate: float | None = None) -> Explanation:
        """Explains one array, PIL image or path; given a rate, also whether to answer."""
        image = self.one_input(image)
        return explain(self, image, self.assess(image[None], abstain_rate))

    def fit_reference(self, images: Any, labels: Any = None, *, held_out: Any = None) -> None:
        """Records how far the training images are from their own classes, for U_E (Eq. 4).

        Takes arrays, or a batched `tf.data.Dataset` of (images, labels). Call it after training,
        with images that are not augmented. With `held_out`, the same pass does `fit_novelty` too.
        """
        seen = fitted.survey(self._cues, self.inputs_from(images), labels, self.class_names)
        score = {} if held_out is None else fitted.fit_novelty(seen, self._cues(held_out))
        self.reference.store(**fitted.fit_distances(seen), **score)

    def reference_distances(self) -> list[np.ndarray]:
        """Returns what `fit_reference` recorded: each class's mean distances, sorted."""
        return fitted.distances(self.reference.read("distances", FIT_REFERENCE))

    # Novelty and abstention, which are ours.

    @property
    def has_novelty(self) -> bool:
        """Whether `fit_novelty` has been called."""
        return "held_out" in self.reference.arrays

    def fit_novelty(self, images: Any, labels: Any = None, *, held_out: Any) -> None:
        """Fits the novelty score to the training images, and records the scores of `held_out`.

        Takes what `fit_reference` takes. The held-out images set every abstention threshold, so
        they must be like the inputs to come, and must have trained and tuned nothing.
        """
        seen = fitted.survey(self._cues, self.inputs_from(images), labels, self.class_names)
        self.reference.store(**fitted.fit_novelty(seen, self._cues(held_out)))

    def held_out_novelty(self) -> np.ndarray:
        """Returns the scores that `fit_novelty` recorded, from which every threshold comes."""
        return self.reference.read("held_out", FIT_NOVELTY)["held_out"]

    def abstention_threshold(self, abstain_rate: float) -> float:
        if not self.has_novelty:
            return super().abstention_threshold(abstain_rate)
        return conformal.threshold(self.reference.arrays["held_out"], abstain_rate)

    def novelty(self, images: Any) -> np.ndarray:
        """Returns how new each image is to the model: [B]. Needs `fit_novelty`."""
        self.reference.read("held_out", FIT_NOVELTY)
        return self._assess(images).outputs["novelty"]

    def decide(self, images: Any, abstain_rate: float) -> conformal.Decision:
        """Sets aside the most novel images: `abstain_rate` of those like the held-out ones.

        The rate bounds rejections, not errors. Needs `fit_novelty`.
        """
        self.reference.read("held_out", FIT_NOVELTY)
        return cast(conformal.Decision, self._assess(images, abstain_rate).decision)

    # Real examples in explanations, which are ours too.

    def keep_examples(self, split: Split, at_most: int = 2000, thumbnails: bool = True) -> None:
        """Keeps training examples' codes and ids, and by default their pictures, in the model."""
        kept = split.take(exemplars.choose(split.labels, at_most))
        pictures = self.to_pixels(kept.images) if thumbnails and len(kept.images.shape) > 2 else ()
        codes = self.encode(kept.images)
        self.reference.store(**exemplars.keep(codes, kept.labels, kept.ids, pictures).arrays())

    def fit_fidelity(self, images: Any) -> None:
        """Measures, on images that it did not train on, whether the decoder is to be believed."""
        self.reference.store(fidelity=np.array([fidelity.measure(self, images)]))

    @property
    def exemplars(self) -> Exemplars | None:
        def kept() -> Exemplars | None:
            return Exemplars.stored_in(self.reference.arrays)

        return self.graphs.once(kept)

    @property
    def fidelity(self) -> float | None:
        stored = self.reference.arrays
        return float(stored["fidelity"][0]) if "fidelity" in stored else None

    @property
    def shows_stand_ins(self) -> bool:
        """Whether a prototype is shown as its nearest example, for want of a decoder of images."""
        return bool(self.exemplars) and (self.backbone is not None or len(self.example_shape) == 1)

    # The latent space.

    encode, decode = autoencoding.encode, autoencoding.decode

    def inference_sets(self) -> np.ndarray:
        """`prototype_sets()`, as an array that is computed once. Needs `fit_reference`."""

        def sets() -> np.ndarray:
            return self.prototype_sets().numpy()

        return self.graphs.once(sets)

    def distances(self, images: Any) -> np.ndarray:
        """Returns the distance from each image to each prototype of each set: [B, N, c]."""
        return self.latent_distances(self.encode(images))

    def latent_distances(self, z: Any) -> np.ndarray:
        """As `distances`, for [B, l] points in the latent space."""

        def to_prototypes(z: tf.Tensor) -> tf.Tensor:
            return self._distances(z, self.prototype_sets())

        return self.run_on_codes(to_prototypes, z)

    def latent_uncertainty(self, code_batches: Any) -> Uncertainty:
        """As `uncertainty`, for an iterable of [B, l] batches of points in the latent space."""
        d = map(self.latent_distances, code_batches)
        return uncertainty.from_distances(d, self.reference_distances())

    def sample_prototypes(self, count: int, seed: int = 0) -> np.ndarray:
        """Returns `count` new prototype sets, decoded: [count, c, H, W, C]."""
        return self.decode(self.draw_prototypes(count, seed))

    def draw_prototypes(self, count: int, seed: int = 0) -> tf.Tensor:
        """The same sets in the latent space: [count, c, l]."""
        checks.at_least(1, count=count)
        return prototype_layers.of(self.prototypes).samples(self._noise(count, (seed, 0)))

    def decoded_prototypes(self) -> tuple[np.ndarray, np.ndarray]:
        """Returns the [N * c, H, W, C] prototypes behind every prediction, and their classes."""
        images = self.decode(tf.reshape(self.prototype_sets(), (-1, self.latent_dim)))
        return images, np.tile(np.arange(self.num_classes), self.inference_samples)

    def _noise(self, count: int, seed: Any) -> tf.Tensor:
        return prototype_layers.of(self.prototypes).noise(count, tf.cast(seed, tf.int32))

    def _distances(self, z: tf.Tensor, r: tf.Tensor) -> tf.Tensor:
        return distances.BY_NAME[self.distance](z, r)

    def _cycle_loss(self, r: tf.Tensor, training: bool) -> tf.Tensor:
        def nll(x: tf.Tensor, y: tf.Tensor) -> tf.Tensor:
            return _nll(tf.nn.log_softmax(-self._distances(self.encoder(x, training=False), r)), y)

        return cycle.loss(self.decoder, r, nll, training)

    def _one_pass(self, images: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        """[B, l] codes, the [B, F] features for novelty, and [B, N, c] distances."""
        x = self.to_network(images)
        z, features = novelty.encode_with_features(self.encoder, x)
        if self.novelty_from_inputs:
            features = x
        return f32(z), f32(features), self._distances(z, self.prototype_sets())

    def _cues(self, images: Any) -> dict[str, np.ndarray]:
        def cues(batch: tf.Tensor) -> dict[str, tf.Tensor]:
            z, features, d = self._one_pass(batch)
            return {"codes": z, "features": features, "mean_distances": measures.mean_distances(d)}

        return self.run(cues, images)

    def _assess(self, images: Any, rate: float | None = None) -> Assessment:
        limit = None if rate is None else self.abstention_threshold(rate)
        size = measures.inputs_at_a_time(self.inference_samples, self.num_classes)
        out = self.run(self.answers, images, min(256, size))
        if rate is None or limit is None:
            return Assessment(out)
        return Assessment(out, conformal.decide(out["novelty"], out["larger_part"], limit, rate))

    def get_config(self) -> dict[str, Any]:
        names = ("train_samples", "inference_samples", "distance", "rec_reduction", "int_floor")
        return super().get_config() | {
            name: getattr(self, name) for name in (*names, "novelty_from_inputs", "seed")
        }


def _prediction(d: tf.Tensor) -> tf.Tensor:
    """Eq. 2, with W = -I: [B, N, c] distances -> [B, c] probabilities."""
    return tf.reduce_mean(tf.nn.softmax(-d), axis=1)


def _log_prediction(d: tf.Tensor) -> tf.Tensor:
    """The log of `_prediction`, finite where that underflows."""
    return tf.reduce_logsumexp(tf.nn.log_softmax(-d), axis=1) - np.log(d.shape[1])


def _nll(log_f: tf.Tensor, y: tf.Tensor) -> tf.Tensor:
    """The mean over the N sets of -log f[b, n, y]: [B, N, c] -> [B]."""
    return -tf.gather(tf.reduce_mean(log_f, axis=1), y, batch_dims=1)
