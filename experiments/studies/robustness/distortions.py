"""Changes that no attacker chooses. Each maps [B, H, W, C] 0-255 images and a level to the same."""

import numpy as np
from scipy import ndimage


def noise(images: np.ndarray, deviation: float) -> np.ndarray:
    return _stored(images + np.random.default_rng(0).normal(0, deviation, images.shape))


def blur(images: np.ndarray, deviation: float) -> np.ndarray:
    return _stored(ndimage.gaussian_filter(np.float32(images), deviation, axes=(1, 2)))


def rotation(images: np.ndarray, degrees: float) -> np.ndarray:
    """Every other image turns clockwise."""
    turned = (
        ndimage.rotate(np.float32(image), (-1) ** index * degrees, reshape=False, order=1)
        for index, image in enumerate(images)
    )
    return _stored(np.stack(list(turned)))


def _stored(images: np.ndarray) -> np.ndarray:
    return np.clip(np.round(images), 0, 255).astype(np.uint8)


LEVELS = {noise: (16, 32, 64, 128), blur: (0.5, 1, 1.5, 2), rotation: (10, 20, 30, 45)}
