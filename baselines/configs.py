"""The baselines' recipes, which `prob_psenn_tf.fit(data, model=...)` and the binaries train."""

import dataclasses
from typing import TYPE_CHECKING, ClassVar

from prob_psenn_tf.data import Dataset
from prob_psenn_tf.training.config import (
    Config,
    EncoderConfig,
    ProbPSENNConfig,
    inherited,
    register_model,
    setting,
)

if TYPE_CHECKING:
    from prob_psenn_tf import Classifier


@register_model
@dataclasses.dataclass(frozen=True)
class PSENNConfig(Config):
    model = "psenn"
    on_frozen_features: ClassVar = {"model": "prob_psenn", "point_prototypes": True}

    epochs: int = inherited(Config, "epochs", 200)
    batch_size: int = inherited(Config, "batch_size", 250)
    learning_rate: float = inherited(Config, "learning_rate", 0.002)
    augment: bool = inherited(Config, "augment", True)
    num_prototypes: int = setting(15, "Point prototypes, m.", minimum=1)
    nll_weight: float = inherited(ProbPSENNConfig, "nll_weight", 20.0)
    rec_weight: float = inherited(ProbPSENNConfig, "rec_weight", 1.0)
    r1_weight: float = setting(
        1.0, "Weight of the loss that keeps each prototype near an image.", minimum=0
    )
    r2_weight: float = setting(
        1.0, "Weight of the loss that keeps each image near a prototype.", minimum=0
    )

    def build(self, data: Dataset) -> "Classifier":
        from baselines.psenn import PSENN

        return PSENN(*PSENN.autoencoder(data.image_shape), **self.arguments(data))


@register_model
@dataclasses.dataclass(frozen=True)
class SENNConfig(Config):
    model = "senn"

    epochs: int = inherited(Config, "epochs", 10)
    num_concepts: int = setting(5, "Learned concepts, k.", minimum=1)
    robustness_weight: float = setting(0.01, "Weight of the robustness penalty.", minimum=0)
    rec_weight: float = inherited(ProbPSENNConfig, "rec_weight", 1.0)
    sparsity_weight: float = setting(1e-4, "Weight of the concepts' L1 norm.", minimum=0)
    penalty_examples: int | None = setting(
        8, "Examples of each batch that the penalty is taken on; none for all.", minimum=1
    )

    def build(self, data: Dataset) -> "Classifier":
        from baselines.senn import SENN

        arguments = self.arguments(data)
        sizes = len(data.class_names), arguments.pop("num_concepts")
        return SENN(*SENN.networks(data.image_shape, *sizes), **arguments)


@register_model
@dataclasses.dataclass(frozen=True)
class BlackBoxConfig(EncoderConfig):
    model = "black_box"

    def build(self, data: Dataset) -> "Classifier":
        from baselines.black_box import BlackBox

        return BlackBox(self.networks(data)[0], **self.arguments(data))
