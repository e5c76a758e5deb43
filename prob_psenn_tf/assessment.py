"""All that one pass through a model says about a batch of inputs."""

import dataclasses

import numpy as np

from prob_psenn_tf.errors import InputError
from prob_psenn_tf.fitted import abstention
from prob_psenn_tf.method.uncertainty import NAMES, Uncertainty

SCORES = (*NAMES, "novelty")


@dataclasses.dataclass(frozen=True, eq=False)
class Assessment:
    """What `model.assess` returns. What a model does not have is `None`.

    Attributes:
        outputs: Each result of `model.answers`, by name: [B, ...].
        decision: Whether to answer, if an abstention rate was given.
    """

    outputs: dict[str, np.ndarray] = dataclasses.field(repr=False)
    decision: abstention.Decision | None = None

    @classmethod
    def of(cls, outputs: dict[str, np.ndarray], limit: abstention.Threshold | None) -> "Assessment":
        return cls(
            outputs, limit.decide(outputs["novelty"], outputs["larger_part"]) if limit else None
        )

    def __post_init__(self) -> None:
        if np.isnan(self.probabilities).any():
            raise InputError(
                "The model's answers are NaN. Train it again, with a lower learning rate."
            )

    @property
    def probabilities(self) -> np.ndarray:
        """[B, c]"""
        return self.outputs["probabilities"]

    @property
    def logits(self) -> np.ndarray:
        """[B, c], the logs of `probabilities`."""
        return self.outputs["logits"]

    @property
    def labels(self) -> np.ndarray:
        """[B], the predicted classes' indices."""
        return self.probabilities.argmax(axis=1)

    @property
    def scores(self) -> dict[str, np.ndarray]:
        """Those that the model has of the five uncertainties and novelty: [B] each."""
        return {name: self.outputs[name] for name in SCORES if name in self.outputs}

    @property
    def uncertainty(self) -> Uncertainty | None:
        complete = all(name in self.outputs for name in NAMES)
        return Uncertainty(*(self.outputs[name] for name in NAMES)) if complete else None

    @property
    def novelty(self) -> np.ndarray | None:
        return self.outputs.get("novelty")

    def ranking(self, score: str) -> np.ndarray:
        """Indices by rising score. U_E saturates at 1, so distance breaks the ties."""
        ties = self.outputs.get("nearest_distance", self.outputs[score])
        return np.lexsort((ties, self.outputs[score]))
