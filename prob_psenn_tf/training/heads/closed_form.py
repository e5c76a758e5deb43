"""The whole-image head: Bayesian prototypes for features or embeddings, with no epochs."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import keras
import numpy as np

from prob_psenn_tf.data import Split
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.inputs.batching import NOT_FINITE
from prob_psenn_tf.inputs.embedding import Embedder
from prob_psenn_tf.models.prob_psenn import ProbPSENN
from prob_psenn_tf.networks.autoencoders import variance
from prob_psenn_tf.training.backbone import behind
from prob_psenn_tf.training.heads import cross_validated, posterior
from prob_psenn_tf.training.heads.job import Job, KeptExamples, compile_anew


@dataclasses.dataclass(frozen=True)
class ClosedForm:
    """The fields are a config's of the same names."""

    inference_samples: int
    seed: int
    examples: KeptExamples

    held_out = 0

    def fit(self, job: Job) -> ProbPSENN:
        data = job.data
        split, vectors = cross_validated.examples_of(data, job.embed)
        if not np.isfinite([vectors.min(), vectors.max()]).all():
            raise InputError(NOT_FINITE)
        fit = posterior.fit(vectors, split.labels, split.groups, self.inference_samples, self.seed)
        model = self.model_of(
            fit, split, vectors, data.class_names, job.embed, reading=data.reading
        )
        compile_anew(model)
        return model

    def model_of(
        self,
        fit: posterior.Fit,
        split: Split,
        vectors: np.ndarray,
        class_names: Sequence[str],
        embed: Embedder | None = None,
        **arguments: Any,
    ) -> ProbPSENN:
        """A posterior as a Prob-PSENN, ready to assess and explain. `arguments` are the model's."""
        if not len(fit.distances):
            raise InputError("Each class has one example or group. Add a second, and fit again.")
        model = ProbPSENN(
            *_linear_autoencoder(fit.posterior),
            len(class_names),
            class_names=class_names,
            inference_samples=len(fit.noise),
            rec_weight=1 / variance(vectors),
            int_weight=0.0,
            novelty_from_inputs=True,
            value_range=None,
            **arguments,
        )
        cross_validated.set_gaussians(
            model.prototypes, fit.posterior.means, fit.posterior.deviations
        )
        model.inference_noise.assign(fit.noise)
        model = behind(embed, model) if embed else model
        model.reference.add(*cross_validated.reference(split, vectors, fit.folds, fit.distances))
        model.keep_examples(
            split, self.examples.exemplars, self.examples.thumbnails, inputs=vectors
        )
        return model


def _linear_autoencoder(head: posterior.Posterior) -> tuple[keras.Model, keras.Model]:
    """The decoder is the encoder's pseudo-inverse."""
    size, latent_dim = head.kernel.shape
    inward, outward = (
        keras.layers.Dense(n, kernel_initializer="zeros") for n in (latent_dim, size)
    )
    centred = keras.layers.Rescaling(1.0, (-head.centre).tolist())
    encoder = keras.Sequential([keras.Input((size,)), centred, inward], name="encoder")
    decoder = keras.Sequential([keras.Input((latent_dim,)), outward], name="decoder")
    inward.kernel.assign(head.kernel)
    outward.set_weights([np.linalg.pinv(head.kernel), head.centre])
    return encoder, decoder
