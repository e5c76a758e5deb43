"""How a dataset is to be loaded."""

import dataclasses
from collections.abc import Sequence
from typing import Literal

from prob_psenn_tf.data.images import Size
from prob_psenn_tf.data.scale import Reading

Splitting = Literal["usual", "by_size", "none"]
"""Missing splits are usually chosen by the pixels at the default size and channels, so that runs at
any size share them. Runs whose record has no `splitting` chose them by their own size. With "none",
every image is a test image."""


@dataclasses.dataclass(frozen=True)
class Request:
    """The arguments of `load_dataset`, and a trained model's `reading` if the data are for one."""

    image_size: int | Size | None = None
    channels: int | None = None
    pixel_range: Sequence[float] | None = None
    reading: Reading = dataclasses.field(default_factory=Reading)
    crop: bool = False
    splitting: Splitting = "usual"
