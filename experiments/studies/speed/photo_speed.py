"""Photographs a second through the backbone, beside other runtimes on the same cores."""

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
_THEIR_INT8 = "for ONNX Runtime's own int8"


def measure(backbone: str, rounds: int) -> Iterator[dict[str, str]]:
    """Each number of cores has a process of its own, as TensorFlow's threads are set once."""
    times = {}
    for count in dict.fromkeys((1, machine.cores())):
        with concurrent.futures.ProcessPoolExecutor(
            1, multiprocessing.get_context("spawn")
        ) as pool:
            times[count] = own = pool.submit(_on_cores, count, backbone, rounds).result()
        work = f"Photos a second on {count} core{'s' * (count > 1)}"
        exact = {name: taken for name, taken in own.items() if name.startswith("in ")}
        for peer in sorted(exact, key=exact.__getitem__):
            yield _rates(f"{work}, in float32", own["float32"], own[peer], peer)
        if exact:
            best = min(exact, key=exact.__getitem__)
            yield _rates(f"{work}, in int8", own["int8"], own[best], f"{best}, in float32")
            yield _rates(f"{work}, in int8", own["int8"], own[_THEIR_INT8], _THEIR_INT8)
        yield _rates(f"{work}, in int8", own["int8"], own["float32"], "for ours in float32")
    if count > 1:
        yield _rates(f"{work}, in float32", own["float32"], times[1]["float32"], "on one core")
    large, small = own["large"], own["small"]
    yield line(
        "Reading and embedding a 12-megapixel JPEG",
        f"{1000 * large:.0f} ms",
        f"{1000 * small:.0f} ms for a small one",
        f"{large / small:.2f}x the time",
    )


def _rates(work: str, ours: float, theirs: float, name: str) -> dict[str, str]:
    return line(work, f"{1 / ours:.1f}", f"{1 / theirs:.1f} {name}", f"{theirs / ours:.2f}x")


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
    ours, in_int8 = Embedder(backbone), Embedder(backbones.load(source, (224, 224), "int8"))
    works: list[Any] = [("float32", lambda: ours(images)), ("int8", lambda: in_int8(images))]
    works += _peers(backbone, images, count)
    seconds(*(work for _, work in works))
    taken = sorted(
        zip(
            seconds(*(work for _, work in works), rounds=rounds), (n for n, _ in works), strict=True
        )
    )
    best = {name: time / len(images) for time, name in reversed(taken)}
    return best | (_of_files(ours) if count == every else {})


def _peers(backbone: Any, images: np.ndarray, threads: int) -> list[Any]:
    if not all(map(importlib.util.find_spec, ("torch", "openvino", "ai_edge_litert"))):
        return []
    from experiments.studies.speed import torch_backbone

    def batched(run: Callable[[np.ndarray], object], size: int) -> Callable[[], object]:
        return lambda: list(map(run, np.split(images, len(images) // size)))

    eager, compiled = (torch_backbone.in_pytorch(backbone, c, threads) for c in (False, True))
    works = [
        ("in PyTorch, compiled", batched(compiled, _BATCHES[-1])),
        ("in LiteRT", batched(_in_litert(backbone, threads), 1)),
    ]
    with tempfile.TemporaryDirectory() as folder:
        for size in _BATCHES:
            exact, int8 = (
                torch_backbone.as_onnx(backbone, images[:size], Path(folder, f"{size}{q}.onnx"), q)
                for q in (False, True)
            )
            works += [
                ("in PyTorch, eager", batched(eager, size)),
                ("in ONNX Runtime", batched(torch_backbone.in_onnx_runtime(exact, threads), size)),
                ("in OpenVINO", batched(torch_backbone.in_openvino(exact, threads), size)),
                (_THEIR_INT8, batched(torch_backbone.in_onnx_runtime(int8, threads), size)),
            ]
    return works


def _in_litert(backbone: Any, threads: int) -> Callable[[np.ndarray], object]:
    import tensorflow as tf
    from ai_edge_litert.interpreter import Interpreter

    archive = tf.Module()
    archive.values = [weight.value for weight in backbone.weights]
    features = tf.function(lambda x: {"y": backbone.extract(x).features}, autograph=False)
    graph = features.get_concrete_function(tf.TensorSpec((1, *backbone.size, 3)))
    with runtime.without_stderr():
        content = tf.lite.TFLiteConverter.from_concrete_functions([graph], archive).convert()
        run = Interpreter(model_content=content, num_threads=threads).get_signature_runner()
    return lambda images: run(x=images)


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
