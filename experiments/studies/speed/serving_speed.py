"""Answers and explanations against a bare forward pass, and the `predict` verb's start."""

import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import tensorflow as tf
from PIL import Image

from experiments.runs import loading
from experiments.studies.speed.timing import line, seconds

_CALLS, _RATE = 30, 0.05


def measure(checkpoint: Path, images: np.ndarray, rounds: int) -> Iterator[dict[str, str]]:
    model = loading.load_model(checkpoint)
    rate = _RATE if model.reference.fitted.novelty else None
    bare = tf.function(model, input_signature=[tf.TensorSpec((None, *model.kind.shape))])
    one, two = (images[:n].astype(np.float32) for n in (1, 2))  # Two can be the faster.

    def often(work: Callable[[], object]) -> Callable[[], object]:
        work()
        return lambda: [work() for _ in range(_CALLS)]

    works = (
        lambda: bare(one).numpy(),
        lambda: bare(two).numpy(),
        lambda: model.assess(one, rate),
        lambda: model.explain(one[0], rate),
    )
    times = [1000 * t / _CALLS for t in seconds(*map(often, works), rounds=3 * rounds)]
    forward, ours = min(times[:2]), times[2:]
    for work, taken in zip(("assess", "explain, without drawing,"), ours, strict=True):
        baseline = f"{forward:.2f} ms for a compiled forward pass"
        yield line(
            f"{work} of one image", f"{taken:.2f} ms", baseline, f"{taken / forward:.1f}x the time"
        )

    model.predict(images[:33], verbose=0)
    traced = len(model.graphs.kept)
    taken, plain = seconds(
        lambda: model.assess(images, rate), lambda: model.predict(images, verbose=0)
    )
    result = f"{taken / plain:.2f}x the time; {len(model.graphs.kept) - traced} new traces"
    yield line(
        f"assess of {len(images):,} images", f"{taken:.1f} s", f"{plain:.1f} s for predict", result
    )
    yield start_up(checkpoint, images[0], min(rounds, 2))


def start_up(checkpoint: Path, image: np.ndarray, rounds: int) -> dict[str, str]:
    def python(*arguments: str) -> Callable[[], object]:
        return lambda: subprocess.run([sys.executable, *arguments], check=True, capture_output=True)

    with tempfile.TemporaryDirectory() as folder:
        Image.fromarray(image.squeeze()).save(file := f"{folder}/image.png")
        verb = python("-m", "experiments", "predict", f"--checkpoint={checkpoint}", file)
        taken, importing = seconds(verb, python("-c", "import tensorflow"), rounds=rounds)
    baseline = f"{importing:.1f} s to import TensorFlow"
    return line(
        "prob-psenn predict on one file",
        f"{taken:.1f} s",
        baseline,
        f"{taken / importing:.2f}x the time",
    )
