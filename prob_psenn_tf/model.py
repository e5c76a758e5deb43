"""Prob-PSENN: encode, measure the distances to sampled prototypes, take a softmax."""

import dataclasses
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from prob_psenn_tf import checks, cycle, distances
from prob_psenn_tf.abstaining import AbstainingClassifier
from prob_psenn_tf.autoencoding import squared_error
from prob_psenn_tf.batching import batches, in_batches
from prob_psenn_tf.classifier import Terms
from prob_psenn_tf.explanation import Explanation, choose_prototypes
from prob_psenn_tf.prototypes import GaussianPrototypes, check_layer, draw
from prob_psenn_tf.reference import FIT_REFERENCE, Reference, over_labelled
from prob_psenn_tf.uncertainty import Uncertainty, from_distances, mean_distances


@keras.saving.register_keras_serializable("prob_psenn_tf")
class ProbPSENN(AbstainingClassifier):
    """The probabilistic self-explainable neural network of Sec. 3, with the loss of Sec. 4.

    Maps [B, H, W, C] images to [B, c] probabilities. Training samples new prototypes in each step.
    Everything else uses N sets whose noise is saved with the weights, so an input's answer does
    not depend on the call, the batch or the process.

    Args:
        encoder: e, from images in [-1, 1] to [B, l] codes.
        decoder: g, from codes to images in [-1, 1].
        num_classes: c.
        covariance: "diag" or "full", for the Gaussian of each class.
        prototypes: A layer to use in place of the Gaussians; see docs/extending.md.
        train_samples: N, the prototype sets sampled in a training step.
        inference_samples: N, the prototype sets behind a prediction.
        nll_weight: tau_1.
        rec_weight: tau_2.
        int_weight: tau_3.
        cycle_weight: The weight of a term that is not the paper's, which teaches the decoder to
            draw prototypes that the model itself would put in their class.
        distance: phi: "squared" Euclidean, or "euclidean" as the paper's text has it.
        rec_reduction: REC is the "mean" over pixels, or their "sum" as the text has it.
        int_floor: The least that an example's INT can be, or `None` as the text has it.
        seed: Seeds the sampling of prototypes.
        **kwargs: `class_names`, `value_range` (0 to 255 by default), `augmentation`, and the
            arguments of `keras.Model`.

    Example:
        model = ProbPSENN(*autoencoders.cnn((28, 28, 1), latent_dim=10), num_classes=10)
        model.compile(optimizer=keras.optimizers.Adam(1e-3))
        model.fit(images, labels, epochs=30, batch_size=128)
        model.fit_reference(images, labels)
        print(model.explain(images[0]))
    """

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
        seed: int | None = None,
        **kwargs: Any,
    ) -> None:
        term_weights = {"nll": nll_weight, "rec": rec_weight, "int": int_weight}
        if cycle_weight:
            term_weights["cycle"] = cycle_weight
        super().__init__(encoder, decoder, num_classes, term_weights, **kwargs)
        checks.at_least(1, train_samples=train_samples)
        checks.at_least(2, inference_samples=inference_samples)  # U_A needs a variance.
        checks.one_of(tuple(distances.BY_NAME), distance=distance)
        checks.one_of(("mean", "sum"), rec_reduction=rec_reduction)
        if prototypes is not None and covariance != "diag":
            raise ValueError("`covariance` describes the Gaussians that `prototypes` replaces.")
        self.prototypes = GaussianPrototypes(covariance) if prototypes is None else prototypes
        self.train_samples, self.inference_samples = train_samples, inference_samples
        self.distance, self.rec_reduction, self.int_floor = distance, rec_reduction, int_floor
        self.seed = seed
        self.seed_generator = keras.random.SeedGenerator(seed)
        self.reference = Reference()
        self.build_like(encoder)

    def build_parts(self, blank: tf.Tensor) -> None:
        super().build_parts(blank)
        shape = (self.num_classes, self.latent_dim)
        if not self.prototypes.built:
            self.prototypes.build(shape)
        check_layer(self.prototypes, shape)
        # A seed would not do: it gives other samples under XLA.
        self.inference_noise = self.add_weight(
            name="inference_noise", shape=(self.inference_samples, *shape), trainable=False
        )
        self.inference_noise.assign(self._noise(self.inference_samples, self.seed_generator.next()))

    def probabilities(self, x: tf.Tensor, training: bool) -> tf.Tensor:
        return self.latent_probabilities(self.encoder(x, training=training), training)

    def latent_probabilities(self, z: tf.Tensor, training: bool = False) -> tf.Tensor:
        """Returns the [B, c] probabilities of [B, l] points in the latent space."""
        d = self._distances(z, self.prototype_sets(training))
        return tf.reduce_mean(tf.nn.softmax(-d), axis=1)  # Eq. 2, with W = -I

    def forward(self, x: tf.Tensor, y: tf.Tensor, training: bool) -> tuple[tf.Tensor, Terms]:
        r = self.prototype_sets(training)  # [N, c, l]
        terms = {}
        if "cycle" in self.term_weights:
            terms["cycle"] = tf.gather(self._cycle_loss(r, training), y)
            # The term reads the encoder, whose updates do not need it. Unless the batch waits here,
            # an optimised graph may update the encoder first, in some steps and not in others.
            with tf.control_dependencies([terms["cycle"]]):
                x = tf.identity(x)
        z = self.encoder(x, training=training)  # [B, l]
        log_f = tf.nn.log_softmax(-self._distances(z, r))  # [B, N, c]
        log_p = self.prototypes.distribution().log_prob(z[:, None])  # [B, c]

        rec = squared_error(x, self.decoder(z, training=training), self.rec_reduction)
        interpretability = -tf.gather(log_p, y, batch_dims=1)
        if self.int_floor is not None:
            interpretability = tf.maximum(interpretability, self.int_floor)
        terms |= {"nll": _nll(log_f, y), "rec": rec, "int": interpretability}
        return tf.reduce_mean(tf.exp(log_f), axis=1), terms

    def prototype_sets(self, training: bool = False) -> tf.Tensor:
        """Returns the [N, c, l] prototypes behind every prediction, or new ones in training."""
        noise = self.inference_noise
        if training:
            noise = self._noise(self.train_samples, self.seed_generator.next())
        return self.prototypes.distribution().bijector.forward(tf.convert_to_tensor(noise))

    def sample_prototypes(self, count: int, seed: int = 0) -> np.ndarray:
        """Returns `count` new prototype sets, decoded: [count, c, H, W, C]."""
        checks.at_least(1, count=count)
        bijector = self.prototypes.distribution().bijector
        return self.decode(bijector.forward(self._noise(count, (seed, 0))))

    def distances(self, images: Any) -> np.ndarray:
        """Returns the distance from each image to each prototype of each set: [B, N, c]."""
        return in_batches(lambda batch: self.latent_distances(self._encode(batch)), images)

    def latent_distances(self, z: tf.Tensor) -> np.ndarray:
        return self._distances(z, self.prototype_sets()).numpy()

    def fit_reference(self, images: Any, labels: Any = None) -> None:
        """Records how far the training images are from their own classes, for U_E (Eq. 4).

        Takes arrays, or a batched `tf.data.Dataset` of (images, labels). Call it after training,
        with images that are not augmented.
        """
        label, mean = over_labelled(
            lambda x: [mean_distances(self.distances(x))], images, labels, self.class_names
        )
        own = mean[np.arange(len(label)), label]
        order = np.lexsort((own, label))
        self.reference.store(self.weights, distances=own[order], counts=np.bincount(label))

    def reference_distances(self) -> list[np.ndarray]:
        """Returns what `fit_reference` recorded: each class's mean distances, sorted."""
        stored = self.reference.read(self.weights, "distances", FIT_REFERENCE)
        return np.split(stored["distances"], np.cumsum(stored["counts"])[:-1])

    def uncertainty(self, images: Any) -> Uncertainty:
        """Returns the five uncertainties of each image. Needs `fit_reference`."""
        return self.latent_uncertainty(z for z, _ in batches(self.encode(images)))

    def latent_uncertainty(self, code_batches: Any) -> Uncertainty:
        """As `uncertainty`, for an iterable of [B, l] batches of points in the latent space."""
        r = self.prototype_sets()
        d = (self._distances(z, r).numpy() for z in code_batches)
        return from_distances(d, self.reference_distances())

    def explain(self, image: Any, abstain_rate: float | None = None) -> Explanation:
        """Explains one image, an array or a file's path; given a rate, also whether to answer."""
        batch = self._batch_of_one(image)
        answer, sets = self._answer(batch), self.prototype_sets()
        d = self.distances(batch)[0]
        return Explanation(
            **answer,
            **choose_prototypes(d, answer["probabilities"], lambda n, i: self.decode(sets[n, i])),
            distances=d,
            uncertainty=Uncertainty(*(u[0] for u in dataclasses.astuple(self.uncertainty(batch)))),
            decision=None if abstain_rate is None else self.decide(batch, abstain_rate).only(),
        )

    def decoded_prototypes(self) -> tuple[np.ndarray, np.ndarray]:
        """Returns the [N * c, H, W, C] prototypes behind every prediction, and their classes."""
        images = self.decode(tf.reshape(self.prototype_sets(), (-1, self.latent_dim)))
        return images, np.tile(np.arange(self.num_classes), self.inference_samples)

    def _noise(self, count: int, seed: Any) -> tf.Tensor:
        return draw(self.prototypes.distribution(), count, seed)

    def _distances(self, z: tf.Tensor, r: tf.Tensor) -> tf.Tensor:
        return distances.BY_NAME[self.distance](tf.cast(z, r.dtype), r)

    def _cycle_loss(self, r: tf.Tensor, training: bool) -> tf.Tensor:
        def nll(x: tf.Tensor, y: tf.Tensor) -> tf.Tensor:
            return _nll(tf.nn.log_softmax(-self._distances(self.encoder(x, training=False), r)), y)

        return cycle.loss(self.decoder, r, nll, training)

    def get_config(self) -> dict[str, Any]:
        return {
            **super().get_config(),
            "prototypes": keras.saving.serialize_keras_object(self.prototypes),
            "train_samples": self.train_samples,
            "inference_samples": self.inference_samples,
            "distance": self.distance,
            "rec_reduction": self.rec_reduction,
            "int_floor": self.int_floor,
            "seed": self.seed,
        }


def _nll(log_f: tf.Tensor, y: tf.Tensor) -> tf.Tensor:
    """The mean over the N sets of -log f[b, n, y]: [B, N, c] -> [B]."""
    return -tf.gather(tf.reduce_mean(log_f, axis=1), y, batch_dims=1)
