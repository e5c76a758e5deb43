"""A backbone's features of whole images, for the embeddings preset or for any other classifier."""

import os
from pathlib import Path
from typing import Any

import keras
import numpy as np
from PIL import Image

from prob_psenn_tf.data.images import photos
from prob_psenn_tf.data.images.lazy import LazyImages
from prob_psenn_tf.data.images.scale import Reading
from prob_psenn_tf.data.sources import in_memory
from prob_psenn_tf.inputs.embedding import Embedder
from prob_psenn_tf.networks import backbones
from prob_psenn_tf.training.presets import BACKBONE


def embed(
    images: Any,
    backbone: str | keras.Model = BACKBONE,
    *,
    image_size: int | tuple[int, int] | None = None,
    precision: str = "float32",
) -> np.ndarray:
    """Returns the [n, F] features that the photos preset's whole-image head stands on.

    Args:
        images: Paths, PIL images or 0-255 arrays, of any sizes; or a split's images. Files are
            embedded once, and then come from the cache.
        backbone: A name on Hugging Face, a folder, or a Keras model that takes 0-255 images.
        image_size: A side or (height, width) to stretch the images to. By default 224.
        precision: "float32", or "int8", which is about twice as fast for DINOv2 on a CPU.

    Returns:
        A row of features for each image.

    Examples:
        >>> colours = keras.Sequential([keras.layers.AveragePooling2D(32)])
        >>> pp.embed(["examples/three.png"], colours).shape
        (1, 3)
    """
    if not (isinstance(images, LazyImages) and image_size is None):
        is_one = isinstance(images, str | os.PathLike | Image.Image)
        each = [images] if is_one else in_memory.examples(images)
        items = [Path(x).expanduser() if isinstance(x, str | os.PathLike) else x for x in each]
        images = photos.of(items, image_size, Reading())
    return Embedder(backbones.load(backbone, images.shape[1:3], precision))(images)
