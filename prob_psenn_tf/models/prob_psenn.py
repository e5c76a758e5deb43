"""Prob-PSENN: encode, measure the distances to sampled prototypes, take a softmax."""

from typing import Any, cast

import keras
import numpy as np
import tensorflow as tf

from prob_psenn_tf import checks, notices
from prob_psenn_tf.assessment import Assessment
from prob_psenn_tf.data import Split
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.explain.explanation import Explanation, explain
from prob_psenn_tf.extensions import own_layers
from prob_psenn_tf.fitted import fitting
from prob_psenn_tf.fitted.abstention import Decision
from prob_psenn_tf.fitted.promises import Promise
from prob_psenn_tf.method import distances, head, loss, uncertainty
from prob_psenn_tf.method.prototypes import GaussianPrototypes
from prob_psenn_tf.method.uncertainty import Uncertainty
from prob_psenn_tf.models.autoencoding import Autoencoding
from prob_psenn_tf.models.inference import Inference
from prob_psenn_tf.models.terms import Terms, f32
from prob_psenn_tf.serving.exporting import Served


@keras.saving.register_keras_serializable("prob_psenn_tf")
class ProbPSENN(Autoencoding):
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
        distance: phi: "squared" Euclidean, or "euclidean" as the paper's text has it, or a layer.
        rec_reduction: REC is the "mean" over pixels, or their "sum" as the text has it.
        int_floor: The least that an example's INT can be, or `None` as the text has it. Without
            one the last epoch can collapse, and a bare `fit` keeps no other.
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

    saved_layers = ("encoder", "decoder", "prototypes", "distance")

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
        distance: str | keras.Layer = "squared",
        rec_reduction: str = "mean",
        int_floor: float | None = -1.0,
        novelty_from_inputs: bool = False,
        seed: int | None = None,
        **kwargs: Any,
    ) -> None:
        term_weights = {"nll": nll_weight, "rec": rec_weight, "int": int_weight}
        super().__init__(num_classes, term_weights, **kwargs)
        checks.at_least(1, train_samples=train_samples)
        checks.at_least(2, inference_samples=inference_samples)  # U_A needs a variance.
        if isinstance(distance, str):
            checks.one_of(tuple(distances.BY_NAME), distance=distance)
        checks.one_of(("mean", "sum"), rec_reduction=rec_reduction)
        if prototypes is not None and covariance != "diag":
            raise InputError("`covariance` describes the Gaussians that `prototypes` replaces.")
        if prototypes is None:
            prototypes = GaussianPrototypes(covariance)
        self.encoder, self.decoder, self.prototypes = encoder, decoder, prototypes
        self.train_samples, self.inference_samples = int(train_samples), int(inference_samples)
        self.distance, self.rec_reduction, self.int_floor = distance, rec_reduction, int_floor
        self.inference = Inference(self)
        self.novelty_from_inputs, self.seed = novelty_from_inputs, seed
        self.seed_generator = keras.random.SeedGenerator(seed)
        self.assessed_at_a_time = uncertainty.inputs_at_a_time(inference_samples, num_classes)
        self.build_like(encoder)

    def build_parts(self, blank: tf.Tensor) -> None:
        super().build_parts(blank)
        self.build_prototypes()

    def build_prototypes(self) -> None:
        shape = (self.num_classes, self.latent_dim)
        if not self.prototypes.built:
            self.prototypes.build(shape)
        own_layers.check(self.prototypes, shape)
        # A seed would not do: it gives other samples under XLA.
        noise = self._noise(self.inference_samples, self.seed_generator.next())
        self.inference_noise = self.add_weight(noise.shape, name="inference_noise", trainable=False)
        self.inference_noise.assign(noise)

    # The paper's model: Secs. 3.1 and 4.

    @property
    def phi(self) -> distances.Distance:
        return distances.BY_NAME[self.distance] if isinstance(self.distance, str) else self.distance

    def prototype_sets(self, training: bool = False) -> tf.Tensor:
        """Returns the [N, c, l] prototypes behind every prediction, or new ones in training."""
        noise = self.inference_noise
        if training:
            noise = self._noise(self.train_samples, self.seed_generator.next())
        return own_layers.of(self.prototypes).samples(tf.convert_to_tensor(noise))

    def probabilities(self, x: tf.Tensor, training: bool) -> tf.Tensor:
        z = self.encoder(x, training=training)
        return head.prediction(self.phi(z, self.prototype_sets(training)))

    def forward(self, x: tf.Tensor, y: tf.Tensor, training: bool) -> tuple[tf.Tensor, Terms]:
        z = f32(self.encoder(x, training=training))  # [B, l]
        return self.forward_from_codes(x, y, z, training)

    def forward_from_codes(
        self, x: tf.Tensor, y: tf.Tensor, z: tf.Tensor, training: bool
    ) -> tuple[tf.Tensor, Terms]:
        r = self.prototype_sets(training)  # [N, c, l]
        d = self.phi(z, r)  # [B, N, c]
        log_p = own_layers.of(self.prototypes).log_prob(z)  # [B, c]
        return head.prediction(d), {
            "nll": loss.nll(d, y),
            "rec": loss.reconstruction(x, self.decoder(z, training=training), self.rec_reduction),
            "int": loss.interpretability(log_p, y, self.int_floor),
            **self.extra_terms(x, y, z, r),
        }

    def extra_terms(self, x: tf.Tensor, y: tf.Tensor, z: tf.Tensor, r: tf.Tensor) -> Terms:
        """Override this to add to the loss. Return each term by its name, weighted: [B].

        Args:
            x: The inputs, as the encoder sees them.
            y: [B] class indices.
            z: [B, l] codes.
            r: [N, c, l], this step's prototype sets.
        """
        return {}

    # Its uncertainties and explanations: Secs. 3.2 to 3.4. Novelty and abstention are ours.

    def logits(self, images: tf.Tensor) -> tf.Tensor:
        return head.log_prediction(self.inference.distances(images))

    def answers(self, images: tf.Tensor) -> dict[str, tf.Tensor]:
        return self.inference.answers(images)

    def assess(self, images: Any, abstain_rate: float | None = None, **promise: Any) -> Assessment:
        """Answers for arrays, PIL images or paths, encoding each once. Needs `fit_reference`."""
        self.reference.current("distances")
        return super().assess(images, abstain_rate, **promise)

    def uncertainty(self, images: Any) -> Uncertainty:
        """Returns the five uncertainties of each image. Needs `fit_reference`."""
        return cast(Uncertainty, self.assess(images).uncertainty)

    def novelty(self, images: Any) -> np.ndarray:
        """Returns how new each image is to the model: [B]. Needs `fit_novelty`."""
        self.reference.current("novelty")
        return super().assess(images).outputs["novelty"]

    def decide(self, images: Any, abstain_rate: float | None = None, **promise: Any) -> Decision:
        """Says which images to set aside, for an abstention rate or an `error_rate`."""
        self.reference.current("novelty")
        if not (decision := super().assess(images, abstain_rate, **promise).decision):
            raise InputError("A decision needs `abstain_rate` or `error_rate`. Give one of them.")
        return decision

    def explain(self, image: Any, abstain_rate: float | None = None, **promise: Any) -> Explanation:
        """Explains one array, PIL image or path, with what `assess` decides for it."""
        explainer, pixels = self.inference.explainer(), self.kind.one(image)
        return explain(explainer, pixels, super().assess(pixels[None], abstain_rate, **promise))

    def served(self, promise: Promise) -> Served:
        if self.reference.parts.names:
            self.reference.current(self.reference.parts.names[0])
        else:
            notices.warn("The export has no uncertainties before `fit_reference`.")
        return super().served(promise)

    # What is fitted after training.

    def fit_reference(self, images: Any, labels: Any = None, *, held_out: Any = None) -> None:
        """Records how far the training images are from their own classes, for U_E (Eq. 4).

        Takes a dataset's split, arrays, or a batched `tf.data.Dataset` of (images, labels), not
        augmented. With `held_out`, the same pass does `fit_novelty` too, and a split's labels also
        allow an error rate and a coverage. After more training it fits all that the model had
        again, and names what it cannot.
        """
        outdated = self.reference.parts if self.reference.is_stale else None
        self.reference.add(
            **fitting.reference(self.inference.probe(), images, labels, held_out, outdated)
        )

    def fit_novelty(self, images: Any, labels: Any = None, *, held_out: Any) -> None:
        """Fits the novelty score to the training images, and records the scores of `held_out`.

        Takes what `fit_reference` takes. The held-out images set every abstention threshold, so
        they must be like the inputs to come, and must have trained and tuned nothing.
        """
        if self.reference.is_stale:
            return self.fit_reference(images, labels, held_out=held_out)
        parts = fitting.reference(self.inference.probe(), images, labels, held_out)
        self.reference.add(**{name: parts[name] for name in ("novelty", "trials") if name in parts})

    def keep_examples(self, split: Split, at_most: int = 2000, thumbnails: bool = True) -> None:
        """Keeps training examples' codes and ids, and by default their pictures."""
        self.reference.add(**fitting.examples(self.inference.probe(), split, at_most, thumbnails))

    def fit_fidelity(self, images: Any) -> None:
        """Measures, on images that it did not train on, whether the decoder is to be believed."""
        self.reference.add(fidelity=fitting.fidelity(self.inference.probe(), images))

    # The latent space.

    def distances(self, images: Any) -> np.ndarray:
        """Returns the distance from each image to each prototype of each set: [B, N, c]."""
        return self.run(self.inference.distances, images)

    def sample_prototypes(self, count: int, seed: int = 0) -> np.ndarray:
        """Returns `count` new prototype sets, decoded: [count, c, H, W, C]."""
        return self.decode(self.draw_prototypes(count, seed))

    def draw_prototypes(self, count: int, seed: int = 0) -> tf.Tensor:
        """The same sets in the latent space: [count, c, l]."""
        checks.at_least(1, count=count)
        return own_layers.of(self.prototypes).samples(self._noise(count, (seed, 0)))

    def decoded_prototypes(self) -> tuple[np.ndarray, np.ndarray]:
        """Returns the [N * c, H, W, C] prototypes behind every prediction, and their classes."""
        images = self.decode(tf.reshape(self.prototype_sets(), (-1, self.latent_dim)))
        return images, np.tile(np.arange(self.num_classes), self.inference_samples)

    def _noise(self, count: int, seed: Any) -> tf.Tensor:
        return own_layers.of(self.prototypes).noise(count, tf.cast(seed, tf.int32))

    def get_config(self) -> dict[str, Any]:
        names = ("train_samples", "inference_samples", "rec_reduction", "int_floor")
        return super().get_config() | {
            name: getattr(self, name) for name in (*names, "novelty_from_inputs", "seed")
        }
