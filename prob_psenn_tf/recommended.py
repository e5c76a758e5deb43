"""The recommended preset, from a dataset to a finished model. docs/recommended.md explains it."""

from typing import Any

import keras
import numpy as np
import tensorflow as tf

from prob_psenn_tf import autoencoders, checks, optimizers, sampling
from prob_psenn_tf.augmentation import FadingDistortion
from prob_psenn_tf.data import Dataset
from prob_psenn_tf.model import ProbPSENN

_EPOCHS, _BATCH_SIZE, _HELD_OUT = 14, 128, 3000
_MIN_STEPS, _MIN_STEPS_OF_A_TRIAL = 2000, 50


def fit_recommended(
    data: Dataset, *, epochs: int | None = None, seed: int = 0, **kwargs: Any
) -> ProbPSENN:
    """Trains a Prob-PSENN as `--preset=recommended` does, ready to explain and to abstain.

    Args:
        data: From `load_dataset`. Part of its training split is held out for abstention.
        epochs: Passes over the training images. By default 14, lengthened to 2,000 steps in all. A
            number given here is lengthened only to 50 steps.
        seed: Given to `keras.utils.set_random_seed`, and seeds the order of the batches.
        **kwargs: For `keras.Model.fit`, such as `verbose` and `callbacks`.

    Example:
        model = fit_recommended(load_dataset("my_images"))
        print(model.explain("new.jpg", abstain_rate=0.05))
    """
    epochs, min_steps = (_EPOCHS, _MIN_STEPS) if epochs is None else (epochs, _MIN_STEPS_OF_A_TRIAL)
    checks.at_least(1, epochs=epochs)
    train, held_out = sampling.hold_out(data.train, _HELD_OUT)
    steps = sampling.steps(len(train), _BATCH_SIZE, epochs, min_steps)

    keras.utils.set_random_seed(seed)
    model = ProbPSENN(
        *autoencoders.pooling_cnn(data.image_shape, latent_dim=16),
        num_classes=len(data.class_names),
        covariance="full",
        rec_weight=8.0,
        int_weight=0.015,
        cycle_weight=0.15,
        class_names=data.class_names,
        augmentation=FadingDistortion(epochs * steps),
    )
    schedule = optimizers.Triangle(0.004, epochs * steps)
    model.compile(optimizers.build(model, "muon", schedule, weight_decay=0.2))

    orders = [sampling.order(len(train), steps * _BATCH_SIZE, seed, e) for e in range(epochs)]
    with tf.device("CPU"):
        arrays = train.images, train.labels, sampling.balancing_weights(train.labels)
        batches = sampling.batched(
            list(map(tf.constant, arrays)), np.concatenate(orders), _BATCH_SIZE
        )
    kwargs.setdefault("validation_data", (data.validation.images, data.validation.labels))
    model.fit(batches, epochs=epochs, steps_per_epoch=steps, shuffle=False, **kwargs)
    # The schedule has reached zero, so a later `fit` would learn nothing with this optimizer.
    model.compile(keras.optimizers.Adam(1e-4))
    model.optimizer.build(model.trainable_variables)

    model.fit_reference(train.images, train.labels)
    if len(held_out):
        model.fit_novelty(train.images, train.labels, held_out=held_out.images)
    return model
