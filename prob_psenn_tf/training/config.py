"""What a run trains: one frozen config class per model, whose defaults are its paper's recipe.

A config is the flat list of keywords and flags, as a run stores it. `heads.choosing` turns it into
the head that trains it, which has only the settings that it uses.
"""

import dataclasses
import hashlib
import json
import math
import os
import re
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar, cast

import numpy as np

from prob_psenn_tf import checks
from prob_psenn_tf.data import Dataset, corrections, loading, regions
from prob_psenn_tf.data.dataset import SPLITS
from prob_psenn_tf.data.images import scale
from prob_psenn_tf.data.request import NONE, Columns, Conventions, Request
from prob_psenn_tf.data.storage import cache
from prob_psenn_tf.decisions import shares
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.training.schedule import Schedule

if TYPE_CHECKING:
    import keras

    from prob_psenn_tf.models.classifier import Classifier

C = TypeVar("C", bound="Config")
T = TypeVar("T")

Autoencoder = Callable[[tuple[int, ...], int], tuple["keras.Model", "keras.Model"]]
"""From an image shape and a latent size to an encoder and a decoder."""

AUTOENCODERS: dict[str, Autoencoder | None] = dict.fromkeys(("cnn", "mlp", "pooling_cnn", "linear"))
"""Our own are looked up in `models.autoencoders` when they are needed."""


def register_autoencoder(function: Autoencoder) -> Autoencoder:
    """A decorator that makes `function(image_shape, latent_dim)` an `autoencoder`, by its name.

    Args:
        function: Returns an encoder and a decoder.

    Returns:
        The same function.

    Examples:
        >>> @pp.register_autoencoder
        ... def narrow_cnn(image_shape, latent_dim):
        ...     return pp.autoencoders.cnn(image_shape, 2)
        >>> pp.ProbPSENNConfig(autoencoder="narrow_cnn").build(digits).latent_dim
        2
    """
    checks.not_taken(function.__name__, [name for name, f in AUTOENCODERS.items() if f is None])
    AUTOENCODERS[function.__name__] = function
    return function


def setting(default: Any, about: str, choices: Collection[Any] = (), minimum: Any = None) -> Any:
    """A config field, with the help and the checks of its flag."""
    metadata = {"about": about, "choices": choices, "minimum": minimum}
    return dataclasses.field(default=default, metadata=metadata)


@dataclasses.dataclass(frozen=True)
class Config:
    """The settings of every model.

    A run stores every field, and is identified by all of them, so a default may change. Any other
    change to what a config trains must raise `revision`.

    Examples:
        >>> pp.ProbPSENNConfig(epochs=2, batch_size=100).steps(examples=1000)
        20
    """

    model: ClassVar[str]
    revision: ClassVar[int] = 1
    on_frozen_features: ClassVar[Mapping[str, Any]] = {}
    """The settings that stand for this model with the photos and embeddings presets."""

    dataset: str = setting(
        "digits",
        "mnist, fashion_mnist, kmnist, emnist, digits, tfds:NAME, a folder, a table or an .npz.",
    )
    file_column: str | None = setting(None, "A table's column of files, or none. Default: found.")
    label_column: str | None = setting(None, "A table's column of labels. Default: found.")
    split_column: str | None = setting(
        None, "A table's column that says train, val or test, or none. Default: found."
    )
    group_column: str | None = setting(
        None, "A table's column of groups, such as patients, or none. A group stays in one split."
    )
    group_pattern: str | None = setting(
        None, "A regular expression for the piece of a file's name that says its group."
    )
    label_table: str | None = setting(None, "The tables to read in the dataset's folder, or none.")
    class_level: int | None = setting(
        None, "Which level of folders names the classes, from 1 for the outermost.", minimum=1
    )
    mask_pattern: str | None = setting(
        None, "A regular expression for the paths of masks, or none. Default: found."
    )
    missing_label: str | None = setting(None, "The labels that mean no label, such as NA. Or none.")
    split_names: str | None = setting(
        None, "What your splits are called: TRAIN,TEST or TRAIN,VALIDATION,TEST. Default: found."
    )
    normal: str | None = setting(
        None, "Learn what is normal from this class alone. For a folder without labels, its name."
    )
    image_size: str | None = setting(None, "Working size of your own images: 64, or 48x64 (HxW).")
    channels: int | None = setting(None, "Channels of your own images.", choices=(1, 3))
    pixel_range: str | None = setting(None, "LOW,HIGH: the stored values of black and white.")
    ink: bool = setting(False, "Prepare each image like MNIST's: light on black, cropped, centred.")
    seed: int = setting(0, "Seeds the weights, the samples and the batch order.", minimum=0)
    epochs: int = setting(30, "Passes over the training split.", minimum=1)
    batch_size: int = setting(128, "Images per step.", minimum=1)
    min_steps: int | None = setting(
        None,
        "Repeat a small dataset in each epoch, so that training takes this many steps.",
        minimum=0,
    )
    learning_rate: float = setting(0.001, "The step size, at its highest.", minimum=0)
    schedule: str = setting(
        "constant",
        "Whether the step size stays, or rises briefly and then falls to zero.",
        choices=("constant", "triangle"),
    )
    weight_decay: float = setting(
        0.0, "How fast the networks' weights shrink towards zero, as in AdamW.", minimum=0
    )
    augment: bool = setting(False, "Distort the training images.")
    distortion: str = setting(
        "elastic",
        "How `augment` distorts: elastically, as PSENN did, or in a way that fades out.",
        choices=("elastic", "fading"),
    )
    degraded: float = setting(
        0.0,
        "With `distortion=fading`, the share of the images to blur, and again to make noisy.",
        minimum=0,
    )
    class_weight: str = setting(
        "none",
        "With balanced, every class counts alike in training, however rare.",
        choices=("none", "balanced"),
    )
    reported_epoch: str = setting(
        "last",
        "Which epoch's model to keep: the last, or the best on the validation split.",
        choices=("last", "best"),
    )
    precision: str = setting(
        "float32",
        "The numbers that it computes in. bfloat16 is for networks that are trained, and int8 for "
        "a frozen DINOv2 backbone.",
        choices=("float32", "bfloat16", "int8"),
    )
    corrections: str | None = setting(None, "A CSV of marks, as the review page downloads it.")
    regions: str | None = setting(
        None,
        "Where in the photos to look: a folder of masks, a table of boxes, or none. Default: any "
        "masks that lie beside the images.",
    )

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            value, rules = getattr(self, field.name), field.metadata
            if value is None:
                continue
            if isinstance(value, np.generic):
                object.__setattr__(self, field.name, value := value.item())
            if field.name in ("corrections", "regions"):
                if not isinstance(value, str | os.PathLike):
                    raise InputError(f"`{field.name}` must be a path. Save it, and give that.")
                object.__setattr__(self, field.name, os.fspath(value))
            if rules.get("choices") and value not in rules["choices"]:
                options = ", ".join(map(str, rules["choices"]))
                raise InputError(f"`{field.name}` must be one of {options}, not {value!r}.")
            if isinstance(value, float) and not math.isfinite(value):
                raise InputError(f"`{field.name}` must be a finite number, not {value}.")
            if rules.get("minimum") is not None and value < rules["minimum"]:
                raise InputError(f"`{field.name}` must be {rules['minimum']} or more, not {value}.")

    def load(
        self,
        data_dir: str | os.PathLike[str] | None = None,
        conventions: Conventions = Conventions(),
    ) -> Dataset:
        data = loading.load(self.dataset, data_dir, self.request(conventions))
        return self.with_regions(self.corrected(data), conventions)

    def corrected(self, data: Dataset) -> Dataset:
        if self.corrections is None or data.corrections:
            return data
        return corrections.corrected(data, self.corrections)

    def with_regions(self, data: Dataset, conventions: Conventions = Conventions()) -> Dataset:
        is_marked = any(mark.is_region for mark in data.corrections)
        if not self.has_parts and (is_marked or self.regions not in (None, NONE)):
            raise InputError('Regions guide a model with parts. Train it with `preset="photos"`.')
        if not self.has_parts or data.train.regions is not None:
            return data
        return regions.attached(data, self.regions or (None if conventions.uses_masks else NONE))

    def request(self, conventions: Conventions = Conventions()) -> Request:
        values = None if self.pixel_range is None else scale.parse(self.pixel_range)
        crop = isinstance(self, EncoderConfig) and self.backbone is not None
        reading = scale.Reading(ink=self.ink, decoding=conventions.decoding)
        columns = Columns(**{name: getattr(self, name) for name in COLUMNS})
        return Request(
            self.size(), self.channels, values, reading, crop, SPLITS, columns, conventions
        )

    def size(self) -> tuple[int, int] | None:
        """`image_size`, which in Python may also be a number or a pair."""
        if self.image_size is None:
            return None
        text = re.sub(r"[][() ]", "", str(np.asarray(self.image_size).tolist()))
        if not (match := re.fullmatch(r"(\d+)(?:[x,](\d+))?", text)):
            raise InputError(
                f"`image_size` must look like 64 or 48x64 (height x width), not {text!r}."
            )
        return int(match[1]), int(match[2] or match[1])

    def build(self, data: Dataset) -> "Classifier":
        """Returns the untrained model. Each model's config writes this."""
        raise NotImplementedError

    def arguments(self, data: Dataset) -> dict[str, Any]:
        """For a model's constructor: its config's own fields, the classes and the augmentation."""
        from prob_psenn_tf.training.augmentation import ElasticDeformation, FadingDistortion

        augmentation = None
        if self.augment and self.distortion == "fading":
            augmentation = FadingDistortion(self.steps(len(data.train)), self.degraded)
        elif self.augment:
            augmentation = ElasticDeformation()
        shared = EncoderConfig.__dataclass_fields__
        return {
            **{name: v for name, v in dataclasses.asdict(self).items() if name not in shared},
            "num_classes": len(data.class_names),
            "class_names": data.class_names,
            "augmentation": augmentation,
            "reading": data.reading,
            **({"value_range": None} if data.holds_vectors else {}),
        }

    @property
    def is_cross_validated(self) -> bool:
        """Whether it is tried out of fold, and then trained on all but the test split."""
        return False

    @property
    def has_parts(self) -> bool:
        """Whether it compares places in a photograph, given a backbone that tells them apart."""
        return False

    def steps(self, examples: int) -> int:
        """Of the whole run."""
        return self.taken_by(Schedule).steps(examples)

    def taken_by(self, kind: type[T], **others: Any) -> T:
        """A dataclass whose fields, apart from `others`, take our settings of the same names.

        A field that is itself a dataclass is filled in the same way.
        """
        values = dict(others)
        for field in dataclasses.fields(cast(Any, kind)):
            if field.name in values:
                continue
            if isinstance(field.type, type) and dataclasses.is_dataclass(field.type):
                values[field.name] = self.taken_by(field.type)
            elif hasattr(self, field.name):
                values[field.name] = getattr(self, field.name)
        return kind(**values)

    def as_dict(self) -> dict[str, Any]:
        return {"model": self.model, **dataclasses.asdict(self)}

    def identity(self, fingerprint: str) -> str:
        """Names the run. The data count by their fingerprint, not by where they were read from."""
        recipe = {name: v for name, v in self.as_dict().items() if name not in DATA_FIELDS}
        recipe = {name: v for name, v in recipe.items() if (name, v) not in _OFF}
        recipe |= {name: float(v) for name, v in recipe.items() if type(v) is int}
        if (folder := Path(recipe.get("backbone") or os.devnull).expanduser()).is_dir():
            weights = sorted([*folder.glob("config.json"), *folder.glob("model.safetensors")])
            recipe["backbone"] = [cache.digest(path).hex() for path in weights]
        text = json.dumps([self.revision, fingerprint, recipe], sort_keys=True)
        return hashlib.sha256(text.encode()).hexdigest()[:12]


COLUMNS = tuple(Columns.__dataclass_fields__)
_OF_PIXELS = ("image_size", "channels", "pixel_range", "ink")
DATA_FIELDS = ("dataset", *COLUMNS, *_OF_PIXELS, "corrections", "regions")

_OFF = (
    ("parts", None),
    ("precision", "float32"),
    ("variational", False),
    ("kl_weight", 0.05),
    ("degraded", 0.0),
    ("class_shares", None),
    ("point_prototypes", False),
    ("folds", None),
)
"""Options that are off. They do not count in an identity, so adding one renames no run."""


def inherited(base: type[Config], name: str, default: Any) -> Any:
    """A field of `base` with another default."""
    return dataclasses.field(default=default, metadata=base.__dataclass_fields__[name].metadata)


@dataclasses.dataclass(frozen=True)
class EncoderConfig(Config):
    autoencoder: str = setting("cnn", "The encoder and decoder.", choices=AUTOENCODERS)
    latent_dim: int = setting(10, "Size of the latent space, l.", minimum=1)
    optimizer: str = setting(
        "adam",
        "With muon, the encoder's inner layers train by Muon, and the rest by Adam.",
        choices=("adam", "muon"),
    )
    held_out: int = setting(
        0, "The most training images to keep back, to set the thresholds for abstaining.", minimum=0
    )
    backbone: str | None = setting(None, "A frozen network: a name on Hugging Face, or a folder.")

    def networks(self, data: Dataset) -> tuple["keras.Model", "keras.Model"]:
        """Returns a new encoder and decoder."""
        from prob_psenn_tf.networks import autoencoders

        if not AUTOENCODERS[self.autoencoder] and data.holds_vectors != (
            self.autoencoder == "linear"
        ):
            raise InputError(
                '`autoencoder="linear"` is for embeddings and for a `backbone`, and they need it. '
                'Use `preset="photos"` for both.'
            )
        if self.autoencoder == "linear":
            return autoencoders.linear(data.train.images, self.latent_dim)
        make = AUTOENCODERS[self.autoencoder] or getattr(autoencoders, self.autoencoder)
        return make(data.image_shape, self.latent_dim)


MODELS: dict[str, type[Config]] = {}


def register_model(config: type[C]) -> type[C]:
    """A decorator that makes a config class, with its `build`, available by its `model` name.

    Args:
        config: A frozen dataclass that derives from `Config`. Each of its fields becomes a flag.

    Returns:
        The same class.

    Examples:
        >>> @pp.register_model
        ... @dataclasses.dataclass(frozen=True)
        ... class WideConfig(pp.ProbPSENNConfig):
        ...     model = "wide"
        ...     latent_dim: int = 64
    """
    others = [name for name, other in MODELS.items() if other.__name__ != config.__name__]
    checks.not_taken(config.model, others)
    MODELS[config.model] = config
    return config


_FOR_THE_HEAD = (
    "folds",
    "class_shares",
    "point_prototypes",
    "fit_mixtures",
    "calibrate",
    "redraw",
    "exemplars",
    "thumbnails",
    "parts",
)


@register_model
@dataclasses.dataclass(frozen=True)
class ProbPSENNConfig(EncoderConfig):
    """Prob-PSENN's settings. Each is a keyword of `fit`, and `prob-psenn train --help` explains it.

    Examples:
        >>> pp.ProbPSENNConfig(autoencoder="mlp", latent_dim=5).build(digits).latent_dim
        5
    """

    model = "prob_psenn"

    reported_epoch: str = inherited(Config, "reported_epoch", "best")
    covariance: str = setting(
        "diag",
        "Whether each class's Gaussian has a diagonal or a full covariance matrix.",
        choices=("diag", "full"),
    )
    components: int = setting(1, "Gaussians in each class's mixture, K.", minimum=1)
    scale_start: float = setting(
        0.2, "How wide the Gaussians start: each deviation is log(1 + exp(this))."
    )
    min_scale: float = setting(
        1e-4, "The least deviation that a Gaussian can have along any axis.", minimum=0
    )
    train_samples: int = setting(30, "Prototype sets per training step, N.", minimum=1)
    inference_samples: int = setting(30, "Prototype sets behind a prediction, N.", minimum=2)
    nll_weight: float = setting(1.0, "Weight of the cross-entropy.", minimum=0)
    rec_weight: float = setting(10.0, "Weight of the reconstruction error.", minimum=0)
    int_weight: float = setting(
        0.05,
        "Weight of the interpretability loss, which keeps images inside their class's Gaussian.",
        minimum=0,
    )
    distance: str = setting(
        "squared",
        "How the distance from an image to a prototype is measured.",
        choices=("squared", "euclidean"),
    )
    rec_reduction: str = setting(
        "mean",
        "Whether the reconstruction error is the mean or the sum over the pixels.",
        choices=("mean", "sum"),
    )
    int_floor: float | None = setting(
        None, "The least that an example's interpretability loss can be, or none."
    )
    variational: bool = setting(
        False, "Encode each image to a Gaussian, and report that uncertainty too."
    )
    kl_weight: float = setting(
        0.05,
        "How strongly a `variational` encoder's Gaussians are held to their class's.",
        minimum=0,
    )
    fit_mixtures: bool = setting(False, "Train one Gaussian a class, then fit `components` by EM.")
    calibrate: bool = setting(
        False,
        "After training, scale the distances so that the probabilities fit the validation split.",
    )
    redraw: bool = setting(
        False, "After training, teach the decoder to draw each prototype like a real image near it."
    )
    class_shares: str | None = setting(
        None,
        "How common each class is among the inputs to come: training, equal, or as ill:0.01. With "
        "none, the paper's model is left as it trained.",
    )
    point_prototypes: bool = setting(
        False,
        "For photos and embeddings, use fixed prototypes as PSENN does, and not sampled ones.",
    )
    folds: int | None = setting(
        None,
        "For photos and embeddings, how many folds to cross-validate in. Usually 5.",
        minimum=2,
    )
    exemplars: int = setting(2000, "The most training examples kept for explanations.", minimum=0)
    thumbnails: bool = setting(True, "Keep those examples' pictures in the run folder.")
    parts: int | None = setting(
        None,
        "How many parts each class is recognised by; -1 means the usual three. Pass 0 "
        "to compare whole images instead, or none to train an autoencoder with the paper's loss.",
        minimum=-1,
    )

    def __post_init__(self) -> None:
        if self.class_shares is not None:
            text = shares.spelled("class_shares", self.class_shares)
            object.__setattr__(self, "class_shares", text)
        if self.point_prototypes and self.parts is None:
            raise InputError('`point_prototypes` needs `preset="photos"` or embeddings. Use one.')
        super().__post_init__()

    @property
    def is_cross_validated(self) -> bool:
        return self.parts is not None

    @property
    def has_parts(self) -> bool:
        return bool(self.parts and self.backbone)

    def build(self, data: Dataset) -> "Classifier":
        from prob_psenn_tf.extensions.mixture import MixturePrototypes
        from prob_psenn_tf.method.prototypes import GaussianPrototypes
        from prob_psenn_tf.models.prob_psenn import ProbPSENN
        from prob_psenn_tf.models.variational import VariationalPSENN, with_gaussian_codes
        from prob_psenn_tf.networks.autoencoders import variance

        (encoder, decoder), arguments = self.networks(data), self.arguments(data)
        names = ("covariance", "scale_start", "min_scale")
        layer = gaussians = GaussianPrototypes(**{name: arguments.pop(name) for name in names})
        if (components := 1 if self.fit_mixtures else self.components) > 1:
            layer = MixturePrototypes(components, gaussians)
        for name in ("components", "variational", "kl_weight", *_FOR_THE_HEAD):
            del arguments[name]
        if data.holds_vectors:  # REC counts relative to their variance, as their unit is arbitrary.
            arguments["rec_weight"] /= variance(data.train.images)
            arguments["novelty_from_inputs"] = True
        kind = ProbPSENN
        if self.variational:
            kind, encoder = VariationalPSENN, with_gaussian_codes(encoder)
            arguments["kl_weight"] = self.kl_weight
        model = kind(encoder, decoder, prototypes=layer, **arguments)
        if self.autoencoder == "linear":  # The codes mean something already, so start on them.
            codes, labels = model.encode(data.train.images), data.train.labels
            means = np.stack([codes[labels == i].mean(axis=0) for i in range(model.num_classes)])
            gaussians.loc.assign(means.repeat(components, axis=0))
        return model


def from_dict(settings: Mapping[str, Any]) -> Config:
    """Builds the config of `settings["model"]`, with defaults for what is left out."""
    values = dict(settings)
    model = values.pop("model", ProbPSENNConfig.model)
    if model not in MODELS:
        raise InputError(f"`model` must be one of {', '.join(MODELS)}, not {model!r}.")
    for name in values.keys() - MODELS[model].__dataclass_fields__.keys():
        raise InputError(f"`{name}` does not apply to `model={model!r}`. Leave it out.")
    return MODELS[model](**values)
