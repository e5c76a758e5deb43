"""How a dataset is to be loaded."""

import dataclasses
from collections.abc import Sequence
from typing import Literal

import numpy as np

from prob_psenn_tf.data.images import Size
from prob_psenn_tf.data.scale import Reading

Splitting = Literal["stable", "no_test", "usual", "by_size", "none"]
"""With "stable" the missing splits are made, and with "no_test" only a validation split. With
"none", every image is a test image. "usual" and "by_size" are how runs of format 1 chose their
splits: by the order of the pixels at the default size, or at their own."""


@dataclasses.dataclass(frozen=True)
class Columns:
    """A table's columns, and the part of a file's name that is its group."""

    file_column: str | None = None
    label_column: str | None = None
    group_column: str | None = None
    split_column: str | None = None
    group_pattern: str | None = None


@dataclasses.dataclass(frozen=True)
class Request:
    """The arguments of `load_dataset`, and a trained model's `reading` if the data are for one."""

    image_size: int | Size | None = None
    channels: int | None = None
    pixel_range: Sequence[float] | None = None
    reading: Reading = dataclasses.field(default_factory=Reading)
    crop: bool = False
    splitting: Splitting = "stable"
    columns: Columns = Columns()

    @property
    def fixes_pixels(self) -> bool:
        """Whether it asks for small images, as only a model without a backbone takes them."""
        sides = np.atleast_1d(self.image_size or np.inf)
        return bool(self.channels or self.reading.ink or sides.max() <= 128)
