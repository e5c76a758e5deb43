"""The training steps in plain PyTorch, as a researcher would write them, for 28x28 images."""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np
import torch
from scipy.ndimage import gaussian_filter1d
from torch import Tensor, nn
from torch.nn import functional as F

from baselines.configs import PSENNConfig
from prob_psenn_tf.training.config import Config, ProbPSENNConfig

_SIDE, _CLASSES, _FEATURES = 28, 10, 40

SETTINGS = (
    (torch.contiguous_format, False),
    (torch.channels_last, False),
    (torch.channels_last, True),
)
"""A memory layout, and whether to compile. The compiler chooses its own layouts."""


class ProbPSENN(nn.Module):
    def __init__(self, config: ProbPSENNConfig) -> None:
        super().__init__()
        self.config, size = config, config.latent_dim
        if config.autoencoder == "mlp":
            widths = (_SIDE**2, 1000, 1000, size)
            self.encoder = nn.Sequential(nn.Flatten(), *_dense(widths))
            self.decoder = nn.Sequential(*_dense(widths[::-1]), nn.Unflatten(1, (1, _SIDE, _SIDE)))
        else:
            self.encoder = nn.Sequential(*_convolutions(), nn.Linear(_FEATURES, size))
            self.decoder = nn.Sequential(nn.Linear(size, _FEATURES), nn.ReLU(True), *_transposed())
        self.loc = nn.Parameter(torch.randn(_CLASSES, size))
        self.raw_scale = nn.Parameter(torch.full((_CLASSES, size), config.scale_start))

    def forward(self, images: Tensor, y: Tensor, noise: Tensor | None = None) -> Tensor:
        c, x = self.config, images / 127.5 - 1
        z, scale = self.encoder(x), F.softplus(self.raw_scale) + c.min_scale
        noise = torch.randn(c.train_samples, *scale.shape) if noise is None else noise
        d = _squared(z, (self.loc + scale * noise).flatten(0, 1))
        nll = F.cross_entropy(-d.view(-1, _CLASSES), y.repeat_interleave(len(noise)))
        rec = F.mse_loss(torch.tanh(self.decoder(z)), x)
        surprise = ((z - self.loc[y]) / scale[y]).square() / 2 + scale[y].log()
        interpretability = (surprise + math.log(2 * math.pi) / 2).sum(1)
        return c.nll_weight * nll + c.rec_weight * rec + c.int_weight * interpretability.mean()


class PSENN(nn.Module):
    def __init__(self, config: PSENNConfig) -> None:
        super().__init__()
        self.config = config
        self.encoder, self.decoder = nn.Sequential(*_convolutions()), nn.Sequential(*_transposed())
        self.prototypes = nn.Parameter(torch.rand(config.num_prototypes, _FEATURES))
        self.head = nn.Parameter(torch.rand(config.num_prototypes, _CLASSES))
        self.blur = torch.tensor(gaussian_filter1d(np.eye(_SIDE, dtype="f4"), 4, mode="constant"))
        self.grid = F.affine_grid(torch.eye(2, 3)[None], [1, 1, _SIDE, _SIDE], align_corners=True)

    def forward(self, images: Tensor, y: Tensor) -> Tensor:
        fields = self.blur @ (2 * torch.rand(len(y), 2, _SIDE, _SIDE) - 1) @ self.blur
        grid = self.grid + fields.permute(0, 2, 3, 1) * (20 * 2 / (_SIDE - 1))
        x = F.grid_sample(images / 255, grid, align_corners=True)
        z = self.encoder(x)
        d = _squared(z, self.prototypes)
        rec = F.mse_loss(torch.sigmoid(self.decoder(z)), x, reduction="sum") / len(y)
        nll = F.cross_entropy(d @ self.head, y)
        return self.config.nll_weight * nll + rec + d.amin(0).mean() + d.amin(1).mean()


def build(config: Config) -> nn.Module:
    if isinstance(config, ProbPSENNConfig):
        return ProbPSENN(config)
    assert isinstance(config, PSENNConfig)
    return PSENN(config)


def epoch(
    config: Config,
    images: np.ndarray,
    labels: np.ndarray,
    layout: torch.memory_format,
    compiled: bool,
) -> Callable[[], None]:
    """Returns a function that steps through [n, 28, 28, 1] images, on one thread."""
    torch.set_num_threads(1)
    model = build(config).to(memory_format=layout)  # type: ignore[call-overload]
    optimizer = torch.optim.Adam(model.parameters(), config.learning_rate, fused=True)
    loss = torch.compile(model, dynamic=False) if compiled else model
    x, y = torch.tensor(images).permute(0, 3, 1, 2), torch.tensor(labels).long()

    def steps() -> None:
        for batch in torch.randperm(len(y)).split(config.batch_size):
            optimizer.zero_grad()
            loss(x[batch].to(torch.float32, memory_format=layout), y[batch]).backward()
            optimizer.step()

    return steps


def product(side: int) -> Callable[[], object]:
    square = torch.rand(side, side)
    return lambda: square @ square


def _dense(widths: tuple[int, ...]) -> Sequence[nn.Module]:
    return [layer for pair in pairwise(widths) for layer in (nn.Linear(*pair), nn.ReLU(True))][:-1]


def _convolutions() -> list[nn.Module]:
    pairs = pairwise((1, 32, 32, 32, 10))
    layers = [layer for a, b in pairs for layer in (nn.Conv2d(a, b, 3, 2, 1), nn.ReLU(True))]
    return [*layers, nn.Flatten()]


def _transposed() -> list[nn.Module]:
    layers: list[nn.Module] = [nn.Unflatten(1, (10, 2, 2))]
    for (a, b), extra in zip(pairwise((10, 32, 32, 32, 1)), (1, 0, 1, 1), strict=True):
        layers += [nn.ConvTranspose2d(a, b, 3, 2, 1, extra), nn.ReLU(True)]
    return layers[:-1]


def _squared(z: Tensor, r: Tensor) -> Tensor:
    return (z.square().sum(1, keepdim=True) - 2 * z @ r.T + r.square().sum(1)).relu()
