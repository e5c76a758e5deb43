"""Photographs a second through the backbone, beside PyTorch and ONNX Runtime on the same cores."""

import concurrent.futures
import functools
import importlib.util
import multiprocessing
import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from experiments.runs import runtime
from experiments.studies.speed.timing import line, seconds
from prob_psenn_tf import machine

_PHOTOS, _BATCHES, _FILES, _LARGE, _SMALL = 8, (1, 8), 24, (4000, 3000), (299, 224)


def measure(backbone: str, rounds: int) -> Iterator[dict[str, str]]:
    """Each number of cores has a process of its own, as TensorFlow's threads are set once."""
    times = {}
    for count in dict.fromkeys((1, machine.cores())):
        with concurrent.futures.ProcessPoolExecutor(
            1, multiprocessing.get_context("spawn")
        ) as pool:
            times[count] = own = pool.submit(_on_cores, count, backbone, rounds).result()
        work, ours = f"Photos a second on {count} core{'s' * (count > 1)}", own["ours"]
        for peer in (name for name in own if name not in ("ours", "large", "small")):
            yield line(
                work, f"{1 / ours:.1f}", f"{1 / own[peer]:.1f} {peer}", f"{own[peer] / ours:.2f}x"
            )
    if count > 1:
        one = times[1]["ours"]
        yield line(work, f"{1 / ours:.1f}", f"{1 / one:.1f} on one core", f"{one / ours:.2f}x")
    large, small = own["large"], own["small"]
    yield line(
        "Reading and embedding a 12-megapixel JPEG",
        f"{1000 * large:.0f} ms",
        f"{1000 * small:.0f} ms for a small one",
        f"{large / small:.2f}x the time",
    )


def _on_cores(count: int, source: str, rounds: int) -> dict[str, float]:
    """Seconds for a photo."""
    os.environ["CUDA_VISIBLE_DEVICES"], every = "", machine.cores()
    if sys.platform == "linux":
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:count])
        machine.cores.cache_clear()
    runtime.start(count)
    from prob_psenn_tf.inputs.embedding import Embedder
    from prob_psenn_tf.networks import backbones

    backbone = backbones.load(source, (224, 224))
    images = np.asarray(
        np.random.default_rng(0).integers(0, 256, (_PHOTOS * count, 224, 224, 3)), np.float32
    )
    ours = Embedder(backbone)
    works: list[tuple[str, Callable[[], object]]] = [("ours", lambda: ours(images))]
    if ours.precision != "float32":
        works += [
            ("for ours in float32", functools.partial(Embedder(backbone, False, "float32"), images))
        ]
    works += _peers(backbone, images, ours.precision, count)
    seconds(*(work for _, work in works))
    taken = sorted(
        zip(
            seconds(*(work for _, work in works), rounds=rounds), (n for n, _ in works), strict=True
        )
    )
    best = {name: time / len(images) for time, name in reversed(taken)}
    return best | (_of_files(ours) if count == every else {})


def _peers(backbone: Any, images: np.ndarray, precision: str, threads: int) -> list[Any]:
    if not all(map(importlib.util.find_spec, ("torch", "onnx", "onnxruntime"))):
        return []
    from experiments.studies.speed import torch_backbone

    def batched(run: Callable[[np.ndarray], object], size: int) -> Callable[[], object]:
        return lambda: list(map(run, np.split(images, len(images) // size)))

    eager, compiled = (
        torch_backbone.in_pytorch(backbone, precision, c, threads) for c in (False, True)
    )
    works = [("in PyTorch, compiled", batched(compiled, _BATCHES[-1]))]
    for size in _BATCHES:
        onnx = torch_backbone.in_onnx_runtime(backbone, images[:size], threads)
        works += [
            ("in PyTorch, eager", batched(eager, size)),
            ("in ONNX Runtime", batched(onnx, size)),
        ]
    return works


def _of_files(embed: Callable[[Any], object]) -> dict[str, float]:
    """All that `train` does for a photo with an empty cache. Each has a camera's grain."""
    from sklearn.datasets import load_sample_images

    from prob_psenn_tf.data import loading
    from prob_psenn_tf.data.request import UNSPLIT, Request

    photos, random, result = load_sample_images().images, np.random.default_rng(0), {}
    for name, size in (("small", _SMALL), ("large", _LARGE)):
        grain = random.normal(0, 3, (*size[::-1], 1))
        with tempfile.TemporaryDirectory() as folder:
            os.environ["PROB_PSENN_CACHE_DIR"] = f"{folder}/cache"
            for index in range(_FILES):
                pixels = np.asarray(Image.fromarray(photos[index % 2][index:, index:]).resize(size))
                (path := Path(folder, "photos", str(index % 2), f"{index}.jpg")).parent.mkdir(
                    parents=True, exist_ok=True
                )
                Image.fromarray(np.uint8(np.clip(pixels + grain, 0, 255))).save(path, quality=92)
            load = functools.partial(
                loading.load, f"{folder}/photos", None, Request(crop=True, splits=UNSPLIT)
            )
            result[name] = seconds(lambda load=load: embed(load().test.images))[0] / _FILES  # type: ignore[misc]
    return result
