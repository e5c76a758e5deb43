"""How a dataset is to be loaded."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np

from prob_psenn_tf.data.dataset import SPLITS
from prob_psenn_tf.data.images.decode import Size
from prob_psenn_tf.data.images.scale import Decoding, Reading

NO_TEST, UNSPLIT = ("train", "validation"), ("test",)

NONE = "none"
"""The value of a setting that turns its guess off."""


@dataclasses.dataclass(frozen=True)
class Conventions:
    """How a run lists and splits its dataset. It keeps them, so that its splits never move.

    Attributes:
        split_by: "groups", or else the order of the "pixels" at their default size or of the
            "resized_pixels" that the run trains on.
        finds_tables: Whether a folder is read by a table that lies in it.
        natural_order: Whether an array's labels in words put "2" before "10".
        joins_copies: Whether named groups that share a copy are one, rows that are nearly the
            same are copies, and those that are equal by chance are not.
        uses_masks: Whether the masks beside its images are regions, unless others are named.
        decoding: How its photographs become pixels.
    """

    split_by: Literal["groups", "pixels", "resized_pixels"] = "groups"
    finds_tables: bool = True
    natural_order: bool = True
    decoding: Decoding = Decoding()
    joins_copies: bool = True
    uses_masks: bool = True

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "Conventions":
        fields: dict[str, Any] = {**stored, "decoding": Decoding(**stored.get("decoding", {}))}
        return cls(**fields)


@dataclasses.dataclass(frozen=True)
class Columns:
    """What the user says of a dataset's tables, folders and names. See `load_dataset`."""

    file_column: str | None = None
    label_column: str | None = None
    group_column: str | None = None
    split_column: str | None = None
    group_pattern: str | None = None
    label_table: str | None = None
    class_level: int | None = None
    mask_pattern: str | None = None
    missing_label: str | None = None
    split_names: str | None = None
    normal: str | None = None


@dataclasses.dataclass(frozen=True)
class Request:
    """The arguments of `load_dataset`, and a trained model's `reading` if the data are for one."""

    image_size: int | Size | None = None
    channels: int | None = None
    pixel_range: Sequence[float] | None = None
    reading: Reading = dataclasses.field(default_factory=Reading)
    crop: bool = False
    splits: tuple[str, ...] = SPLITS
    """Those to make, where the source lacks them. With `UNSPLIT`, every image is a test image."""
    columns: Columns = Columns()
    conventions: Conventions = Conventions()
    known_classes: tuple[str, ...] = ()
    """A trained model's. They settle how to read a dataset that can be read in several ways."""
    vector_columns: tuple[str, ...] = ()
    """The columns of a table that a trained model takes, in its order."""

    @property
    def fixes_pixels(self) -> bool:
        """Whether it asks for small images, as only a model without a backbone takes them."""
        sides = np.atleast_1d(self.image_size or np.inf)
        return bool(self.channels or self.reading.ink or sides.max() <= 128)
