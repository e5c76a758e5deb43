"""Brings a dataset that is already split to the size that a model takes."""

import numpy as np

from prob_psenn_tf.data.dataset import Dataset, unsplit
from prob_psenn_tf.data.images import decode, photos
from prob_psenn_tf.data.images.lazy import LazyImages
from prob_psenn_tf.data.images.scale import Reading
from prob_psenn_tf.data.request import UNSPLIT, Request


def as_requested(data: Dataset, request: Request) -> Dataset:
    if request.splits == UNSPLIT:
        data = unsplit(data.class_names, data.splits.values())
    if data.holds_vectors or request.crop:
        return for_a_backbone(data, request.image_size)
    height, width, own_channels = data.image_shape
    size = decode.working_size(request.image_size, [(height, width)])
    channels = request.channels or own_channels
    decode.check_dataset_size(sum(map(len, data.splits.values())), size, channels)
    return data.with_images(lambda split: resize(split.images, size, channels))


def for_a_backbone(data: Dataset, size: int | decode.Size | None) -> Dataset:
    """`data` with the same splits. Files are read again, at the backbone's size."""
    if data.holds_vectors or (size is None and isinstance(data.train.images, LazyImages)):
        return data
    if root := data.root:
        return data.with_images(
            lambda split: photos.of([root / name for name in split.ids], size, data.reading)
        )
    if data.image_shape == (*decode.working_size(size or photos.SIDE, []), 3):
        return data
    scaled = Reading(decoding=data.reading.decoding)
    return data.with_images(lambda split: photos.of(split.images, size, scaled))


def resize(x: np.ndarray, size: decode.Size, channels: int) -> np.ndarray:
    """Treats each of [n, H, W, C] images as a file of it would be treated."""
    if x.shape[1:] == (*size, channels) and x.dtype == np.uint8:
        return x
    result = np.empty((len(x), *size, channels), np.uint8)
    for index, pixels in enumerate(x):
        result[index] = decode.read(pixels, size, channels)
    return result
