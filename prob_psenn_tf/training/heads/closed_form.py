"""The whole-image head: Bayesian prototypes for features or embeddings, with no epochs."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import keras
import numpy as np

from prob_psenn_tf.data.dataset import Uncorrected
from prob_psenn_tf.data.readers import NOT_FINITE
from prob_psenn_tf.decisions.shares import ClassShares
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.inputs.embedding import Embedder
from prob_psenn_tf.models.prob_psenn import ProbPSENN
from prob_psenn_tf.networks.autoencoders import variance
from prob_psenn_tf.training.backbone import behind
from prob_psenn_tf.training.folds import Folds
from prob_psenn_tf.training.heads import cross_validated, posterior
from prob_psenn_tf.training.heads.job import Job, KeptExamples, compile_anew


@dataclasses.dataclass(frozen=True)
class ClosedForm:
    """The fields are a config's of the same names."""

    inference_samples: int
    seed: int
    examples: KeptExamples
    class_shares: str | None = None
    point_prototypes: bool = False
    folds: int | None = None

    held_out = 0

    def fit(self, job: Job) -> ProbPSENN:
        data, examples = job.data, cross_validated.examples_of(job.data)
        folds = Folds.of(examples, self.folds) if self.folds else posterior.folds_for(examples)
        shares = ClassShares.of(self.class_shares, data.class_names, folds.labels[folds.is_kept])
        vectors, trained = cross_validated.features_of(examples, data, job.embed)
        if not np.isfinite([vectors.min(), vectors.max()]).all():
            raise InputError(NOT_FINITE)
        sampling = self.inference_samples, self.seed, self.point_prototypes
        fit = posterior.fit(trained, folds, shares, *sampling, answered=vectors)
        model = self.model_of(
            fit, examples, vectors, data.class_names, job.embed, reading=data.reading
        )
        compile_anew(model)
        return model

    def model_of(
        self,
        fit: posterior.Fit,
        examples: Uncorrected,
        vectors: np.ndarray,
        class_names: Sequence[str],
        embed: Embedder | None = None,
        **arguments: Any,
    ) -> ProbPSENN:
        """A posterior as a Prob-PSENN, ready to assess and explain. `arguments` are the model's."""
        entries = cross_validated.reference(examples, vectors, fit.tried())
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
        model.set_scaling(fit.scaling)
        model = behind(embed, model) if embed else model
        model.reference.add(*entries)
        kept = vectors if examples.corrections.min() >= 0 else vectors[examples.corrections >= 0]
        self.examples.keep(model, examples.corrected(), kept)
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
