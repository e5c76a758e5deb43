"""Encoder and decoder pairs for any image shape: the paper's (Appendix B), and a stronger one."""

import math
from collections.abc import Sequence

import keras
import numpy as np
from keras import layers

from prob_psenn_tf import checks, linear_algebra
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.networks.upsampling import ToPixels

_HIDDEN_UNITS = (1000, 1000)
_FILTERS = (32, 32, 32, 10)
_SPREAD_OF_CODES, _DROPOUT, _VECTORS_LOOKED_AT = 0.4, 0.35, 8000


def mlp(image_shape: Sequence[int], latent_dim: int = 10) -> tuple[keras.Model, keras.Model]:
    """Returns an encoder of two ReLU layers of 1000 units, and its mirror image.

    Args:
        image_shape: (height, width, channels).
        latent_dim: The size of the latent space, l.

    Returns:
        The encoder and the decoder, as Keras models.

    Examples:
        >>> encoder, decoder = pp.autoencoders.mlp((20, 30, 3), latent_dim=4)
        >>> encoder.output_shape, decoder.output_shape
        ((None, 4), (None, 20, 30, 3))
    """
    shape = _checked(image_shape)
    checks.at_least(1, latent_dim=latent_dim)
    encoder = [
        keras.Input(shape),
        layers.Flatten(),
        *(layers.Dense(units, "relu") for units in _HIDDEN_UNITS),
        layers.Dense(int(latent_dim)),
    ]
    decoder = [
        keras.Input((int(latent_dim),)),
        *(layers.Dense(units, "relu") for units in reversed(_HIDDEN_UNITS)),
        layers.Dense(math.prod(shape), "tanh"),
        layers.Reshape(shape),
    ]
    return keras.Sequential(encoder, name="encoder"), keras.Sequential(decoder, name="decoder")


def cnn(
    image_shape: Sequence[int], latent_dim: int | None = 10, *, output_activation: str = "tanh"
) -> tuple[keras.Model, keras.Model]:
    """Returns an encoder of four 3x3 convolutions of stride 2, and its mirror image.

    Args:
        image_shape: (height, width, channels).
        latent_dim: The size of the latent space, l. `None` leaves out the dense layers, as Li et
            al. do: the code is then the last feature map, 40 numbers for a 28x28 image.
        output_activation: The decoder's last activation.

    Returns:
        The encoder and the decoder, as Keras models.

    Examples:
        >>> encoder, decoder = pp.autoencoders.cnn((20, 30, 3), latent_dim=4)
        >>> encoder.output_shape, decoder.output_shape
        ((None, 4), (None, 20, 30, 3))
    """
    shapes = [_checked(image_shape)]
    for filters in _FILTERS:
        height, width, _ = shapes[-1]
        shapes.append((math.ceil(height / 2), math.ceil(width / 2), filters))
    features = math.prod(shapes[-1])

    encoder = [keras.Input(shapes[0])]
    encoder += [layers.Conv2D(filters, 3, 2, "same", activation="relu") for filters in _FILTERS]
    encoder += [layers.Flatten()]
    decoder = [keras.Input((int(latent_dim or features),))]
    if latent_dim is not None:
        checks.at_least(1, latent_dim=latent_dim)
        encoder += [layers.Dense(int(latent_dim))]
        decoder += [layers.Dense(features, "relu")]
    decoder += [layers.Reshape(shapes[-1])]
    decoder += [_upsample_to(shape, "relu") for shape in reversed(shapes[1:-1])]
    decoder += [_upsample_to(shapes[0], output_activation, ToPixels)]
    return keras.Sequential(encoder, name="encoder"), keras.Sequential(decoder, name="decoder")


def pooling_cnn(
    image_shape: Sequence[int], latent_dim: int = 16
) -> tuple[keras.Model, keras.Model]:
    """Returns the recommended preset's pair: three pooled convolutions, and a dense decoder.

    Images above 32 pixels a side first pass through strided convolutions until they are that small.

    Args:
        image_shape: (height, width, channels).
        latent_dim: The size of the latent space, l.

    Returns:
        The encoder and the decoder, as Keras models.

    Examples:
        >>> encoder, decoder = pp.autoencoders.pooling_cnn((20, 30, 3), latent_dim=4)
        >>> encoder.output_shape, decoder.output_shape
        ((None, 4), (None, 20, 30, 3))
    """
    shape = _checked(image_shape)
    checks.at_least(1, latent_dim=latent_dim)
    halvings = max(0, math.ceil(math.log2(max(shape[:2]) / 32)))

    def normalised(*linear: keras.Layer) -> list[keras.Layer]:
        return [*linear, layers.BatchNormalization(momentum=0.9), layers.ReLU()]

    encoder = [keras.Input(shape)]
    for _ in range(halvings):
        encoder += normalised(layers.Conv2D(8, 3, 2, "same", use_bias=False))
    for filters in (32, 64, 96):
        convolution = layers.Conv2D(filters, 3, padding="same", use_bias=False)
        encoder += normalised(convolution, layers.MaxPooling2D(padding="same"))
    encoder += [layers.Flatten(), layers.Dropout(0.2)]
    encoder += [*normalised(layers.Dense(128, use_bias=False)), layers.Dense(int(latent_dim))]
    decoder = [
        keras.Input((int(latent_dim),)),
        *(layers.Dense(units, "relu") for units in (128, 256)),
        layers.Dense(math.prod(shape), "tanh"),
        layers.Reshape(shape),
    ]
    return keras.Sequential(encoder, name="encoder"), keras.Sequential(decoder, name="decoder")


def linear(vectors: np.ndarray, latent_dim: int = 128) -> tuple[keras.Model, keras.Model]:
    """Returns one linear map each way, for features or embeddings. They start as PCA.

    Each feature is standardised by itself, so its unit does not matter.

    Args:
        vectors: The training split's, [n, F].
        latent_dim: The size of the latent space, l. At most F are used.
    """
    checks.at_least(1, latent_dim=latent_dim)
    size, latent_dim = vectors.shape[1], min(latent_dim, vectors.shape[1])
    sample = np.asarray(vectors[:: max(1, len(vectors) // _VECTORS_LOOKED_AT)], np.float64)
    deviations = np.where(np.ptp(sample, axis=0) > 0, sample.std(axis=0), 1)
    mean = sample.mean(axis=0)
    rows = (sample - mean) / deviations / math.sqrt(max(len(sample) - 1, 1))
    span = linear_algebra.span(rows, latent_dim) if len(rows) + latent_dim < size else None
    values, axes = linear_algebra.principal_axes(rows, span)
    spread = math.sqrt(values[:latent_dim].mean()) / _SPREAD_OF_CODES
    axes = axes[:, :latent_dim][:, ::-1]

    encoder = [
        keras.Input((size,)),
        layers.Rescaling((1 / deviations).tolist(), (-mean / deviations).tolist()),
        layers.Dropout(_DROPOUT),
    ]
    encoder += [inward := layers.Dense(int(latent_dim))]
    decoder = [keras.Input((int(latent_dim),)), outward := layers.Dense(size)]
    decoder += [layers.Rescaling(deviations.tolist(), mean.tolist())]
    pair = keras.Sequential(encoder, name="encoder"), keras.Sequential(decoder, name="decoder")
    inward.kernel.assign(axes / spread)
    outward.kernel.assign(axes.T * spread)
    return pair


def code_layer(encoder: keras.Model) -> layers.Dense | None:
    """The last layer of a `Sequential` encoder, if that is a linear `Dense` one."""
    last = encoder.layers[-1] if isinstance(encoder, keras.Sequential) else None
    is_linear = isinstance(last, layers.Dense) and last.activation is keras.activations.linear
    return last if is_linear else None


def variance(vectors: np.ndarray) -> float:
    """The mean over the F features of [n, F] vectors."""
    return max(
        float(vectors[:: max(1, len(vectors) // _VECTORS_LOOKED_AT)].var(axis=0).mean()), 1e-12
    )


def _upsample_to(
    shape: tuple[int, int, int], activation: str, kind: type = layers.Conv2DTranspose
) -> keras.Layer:
    """Transposes one convolution. It gives odd sizes directly, because cropping is slow."""
    height, width, filters = shape
    padding = (1 - height % 2, 1 - width % 2)
    return kind(filters, 3, 2, "same", output_padding=padding, activation=activation)


def _checked(image_shape: Sequence[int]) -> tuple[int, int, int]:
    if len(image_shape) != 3 or min(image_shape) < 1:
        raise InputError(
            f"Expected `image_shape` as (height, width, channels). Received: {tuple(image_shape)}."
        )
    height, width, channels = map(int, image_shape)
    return height, width, channels
