"""What a run trains: one frozen config class per model, whose defaults are its paper's recipe."""

import dataclasses
import hashlib
import json
import math
from collections.abc import Mapping
from typing import Any, ClassVar


def _setting(default: Any, about: str, choices: tuple[Any, ...] = (), minimum: Any = None) -> Any:
    metadata = {"about": about, "choices": choices, "minimum": minimum}
    return dataclasses.field(default=default, metadata=metadata)


@dataclasses.dataclass(frozen=True)
class Config:
    """The settings of every model.

    A run's identity covers only the fields that differ from their defaults. So a new field must
    default to the old behaviour, and any other change to training must raise `recipe`.
    """

    model: ClassVar[str]
    recipe: ClassVar[int] = 1

    dataset: str = _setting(
        "digits", "mnist, fashion_mnist, kmnist, emnist, digits, a folder of images or an .npz."
    )
    image_size: str | None = _setting(None, "Working size of your own images: 64, or 48x64 (HxW).")
    channels: int | None = _setting(None, "Channels of your own images.", choices=(1, 3))
    seed: int = _setting(0, "Seeds the weights, the samples and the batch order.", minimum=0)
    epochs: int = _setting(30, "Passes over the training split.", minimum=1)
    batch_size: int = _setting(128, "Images per step.", minimum=1)
    min_steps: int | None = _setting(
        None, "Fill each batch, and lengthen the epochs to reach this many steps in all.", minimum=0
    )
    learning_rate: float = _setting(0.001, "The step size, at its highest.", minimum=0)
    schedule: str = _setting("constant", "Of the step size.", choices=("constant", "triangle"))
    weight_decay: float = _setting(0.0, "Decoupled, of the kernels.", minimum=0)
    augment: bool = _setting(False, "Distort the training images.")
    distortion: str = _setting("elastic", "What --augment does.", choices=("elastic", "fading"))
    class_weight: str = _setting("none", "Weights every loss term.", choices=("none", "balanced"))
    reported_epoch: str = _setting(
        "last", "Whose model is kept; best is by validation accuracy.", choices=("last", "best")
    )

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            value, rules = getattr(self, field.name), field.metadata
            if value is None:
                continue
            if rules.get("choices") and value not in rules["choices"]:
                options = ", ".join(map(str, rules["choices"]))
                raise ValueError(f"--{field.name} must be one of {options}, not {value!r}.")
            if isinstance(value, float) and not math.isfinite(value):
                raise ValueError(f"--{field.name} must be a finite number, not {value}.")
            if rules.get("minimum") is not None and value < rules["minimum"]:
                raise ValueError(f"--{field.name} must be {rules['minimum']} or more, not {value}.")

    def as_dict(self) -> dict[str, Any]:
        return {"model": self.model, **dataclasses.asdict(self)}

    def changes(self) -> dict[str, Any]:
        """The fields that differ from their defaults."""
        values = ((f.name, getattr(self, f.name), f.default) for f in dataclasses.fields(self))
        return {name: value for name, value, default in values if value != default}

    def identity(self, fingerprint: str) -> str:
        """Names the run. The data counts by its fingerprint, not by where it was read from."""
        changes = {name: v for name, v in self.changes().items() if name not in DATA_FIELDS}
        text = json.dumps([self.model, self.recipe, fingerprint, changes], sort_keys=True)
        return hashlib.sha256(text.encode()).hexdigest()[:12]


DATA_FIELDS = ("dataset", "image_size", "channels")


def _inherited(base: type[Config], name: str, default: Any) -> Any:
    """A field of `base` with another default."""
    return dataclasses.field(default=default, metadata=base.__dataclass_fields__[name].metadata)


@dataclasses.dataclass(frozen=True)
class EncoderConfig(Config):
    autoencoder: str = _setting(
        "cnn", "The encoder and decoder.", choices=("cnn", "mlp", "pooling_cnn")
    )
    latent_dim: int = _setting(10, "Size of the latent space, l.", minimum=1)
    optimizer: str = _setting("adam", "For the encoder's inner kernels.", choices=("adam", "muon"))
    held_out: int = _setting(0, "The most training images to keep back for abstention.", minimum=0)


@dataclasses.dataclass(frozen=True)
class ProbPSENNConfig(EncoderConfig):
    model = "prob_psenn"

    covariance: str = _setting("diag", "Of each class's Gaussian.", choices=("diag", "full"))
    scale_start: float = _setting(0.2, "The Gaussians' scales start at the softplus of this.")
    min_scale: float = _setting(1e-4, "Added to each of the Gaussians' scales.", minimum=0)
    train_samples: int = _setting(30, "Prototype sets per training step, N.", minimum=1)
    inference_samples: int = _setting(30, "Prototype sets behind a prediction, N.", minimum=2)
    nll_weight: float = _setting(1.0, "Weight of the cross-entropy.", minimum=0)
    rec_weight: float = _setting(10.0, "Weight of the reconstruction error.", minimum=0)
    int_weight: float = _setting(0.05, "Weight of the interpretability loss, INT.", minimum=0)
    cycle_weight: float = _setting(0.0, "Weight of the decoded prototypes' loss.", minimum=0)
    distance: str = _setting("squared", "The distance, phi.", choices=("squared", "euclidean"))
    rec_reduction: str = _setting("mean", "How REC treats pixels.", choices=("mean", "sum"))
    int_floor: float | None = _setting(-1.0, "The least an example's INT can be, or none.")


@dataclasses.dataclass(frozen=True)
class PSENNConfig(Config):
    model = "psenn"

    epochs: int = _inherited(Config, "epochs", 50)
    batch_size: int = _inherited(Config, "batch_size", 250)
    learning_rate: float = _inherited(Config, "learning_rate", 0.002)
    augment: bool = _inherited(Config, "augment", True)
    num_prototypes: int = _setting(15, "Point prototypes, m.", minimum=1)
    nll_weight: float = _inherited(ProbPSENNConfig, "nll_weight", 20.0)
    rec_weight: float = _inherited(ProbPSENNConfig, "rec_weight", 1.0)
    r1_weight: float = _setting(1.0, "Weight of R1: prototypes near inputs.", minimum=0)
    r2_weight: float = _setting(1.0, "Weight of R2: inputs near prototypes.", minimum=0)


@dataclasses.dataclass(frozen=True)
class SENNConfig(Config):
    model = "senn"

    epochs: int = _inherited(Config, "epochs", 10)
    num_concepts: int = _setting(5, "Learned concepts, k.", minimum=1)
    robustness_weight: float = _setting(0.01, "Weight of the robustness penalty.", minimum=0)
    rec_weight: float = _inherited(ProbPSENNConfig, "rec_weight", 1.0)
    sparsity_weight: float = _setting(1e-4, "Weight of the concepts' L1 norm.", minimum=0)
    penalty_examples: int | None = _setting(
        8, "Examples of each batch that the penalty is taken on; none for all.", minimum=1
    )


@dataclasses.dataclass(frozen=True)
class BlackBoxConfig(EncoderConfig):
    model = "black_box"


MODELS: dict[str, type[Config]] = {
    config.model: config for config in (ProbPSENNConfig, PSENNConfig, SENNConfig, BlackBoxConfig)
}


def from_dict(settings: Mapping[str, Any]) -> Config:
    """Builds the config of `settings["model"]`, with defaults for what is left out."""
    values = dict(settings)
    model = values.pop("model", ProbPSENNConfig.model)
    if model not in MODELS:
        raise ValueError(f"--model must be one of {', '.join(MODELS)}, not {model!r}.")
    for name in values.keys() - MODELS[model].__dataclass_fields__.keys():
        raise ValueError(f"--{name} does not apply to --model={model}. Leave it out.")
    return MODELS[model](**values)
