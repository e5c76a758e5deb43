"""Training behind a frozen backbone: embed once, train on the features, then put it in front."""

import dataclasses
from typing import TypeVar

import keras

from prob_psenn_tf.data import Dataset
from prob_psenn_tf.inputs import Photos
from prob_psenn_tf.inputs.embedding import Embedder
from prob_psenn_tf.models.classifier import Classifier

M = TypeVar("M", bound=Classifier)


def embedded(data: Dataset, embed: Embedder) -> Dataset:
    """`data` with features for its training and validation images. The test images go unread."""
    train, validation = (
        dataclasses.replace(split, images=embed(split.images))
        for split in (data.train, data.validation)
    )
    originals = {
        name: dataclasses.replace(split, images=embed(split.images))
        for name, split in data.originals.items()
    }
    return dataclasses.replace(data, train=train, validation=validation, originals=originals)


def behind(embed: Embedder, head: M) -> M:
    """The model that takes images, and answers as `head` does for their features."""
    model = head.from_config(
        head.get_config() | {"backbone": embed.backbone, "value_range": (0, 255)}
    )
    frozen = {id(weight) for weight in embed.backbone.weights}
    ours: list[keras.Variable] = [weight for weight in model.weights if id(weight) not in frozen]
    for weight, trained in zip(ours, head.weights, strict=True):
        weight.assign(trained)
    assert isinstance(model.kind, Photos)
    model.kind = dataclasses.replace(model.kind, embed=embed)
    model.history = getattr(head, "history", None)
    return model
