"""Each verb and method on photographs: on few, on ten times as many, and in an earlier release."""

import contextlib
import functools
import os
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from experiments.runs import runtime
from experiments.studies.speed.timing import line, seconds

_FEW = 30
_EXPLAINED = 100
"""So many that start-up, which varies by a second, counts for little."""

_OURS = (sys.executable, "-m", "experiments")


def _verb(*arguments: object, program: Sequence[str] = _OURS) -> float:
    """The seconds that a whole command takes, in a process of its own."""
    command = [*program, *map(str, arguments)]
    return seconds(lambda: subprocess.run(command, check=True, capture_output=True))[0]


def measured(backbone: str) -> list[dict[str, str]]:
    """For a process of its own, as TensorFlow's threads are set once."""
    runtime.start()
    warnings.simplefilter("ignore")
    return list(_measure(backbone))


def _measure(backbone: str) -> Iterator[dict[str, str]]:
    """Each `train` and each export is the first of its kind to read its photos, or to convert."""
    with tempfile.TemporaryDirectory() as name, _own_cache(name):
        root, times = Path(name), dict[str, list[float]]()
        for count in (_FEW, 10 * _FEW):
            data, new, run = (root / f"{kind}{count}" for kind in ("data", "new", "run"))
            _write_photos(data, count, seed=count)
            _write_photos(new, count, seed=count + 1)
            train, model = (
                ("train", f"--dataset={data}", f"--backbone={backbone}"),
                f"--checkpoint={run}",
            )
            verbs = {
                "train": (*train, f"--workdir={run}"),
                "train of one class": (*train, "--normal=0", f"--workdir={run}_normal"),
                "evaluate": ("evaluate", model, f"--dataset={new}", "--split=all"),
                "calibrate": ("calibrate", model, f"--dataset={new}", f"--workdir={run}_new"),
                "review": ("review", model, f"--output={run}.html"),
                "predict": ("predict", model, new),
            }
            for work, arguments in verbs.items():
                times.setdefault(work, []).append(_verb(*arguments))
        for work, (few, many) in times.items():
            yield _tenfold(f"prob-psenn {work}, on {10 * _FEW} photos", many, few)

        export = _verb("export", model, "--abstain_rate=0.05", f"--output={run}.onnx")
        photo = next(new.rglob("*.jpg"))
        slow = _verb("predict", model, "--abstain_rate=0.05", photo)
        fast = min(_verb("predict", f"--checkpoint={run}.onnx", photo) for _ in range(3))
        yield line(
            "prob-psenn export to ONNX",
            f"{export:.1f} s",
            f"{slow:.1f} s to predict one photo",
            f"{export / slow:.1f}x the time",
        )
        yield line(
            "prob-psenn predict on one photo, from ONNX",
            f"{fast:.2f} s",
            f"{slow:.1f} s from the run folder",
            f"{slow / fast:.1f}x",
        )
        yield from _methods(run, sorted(new.rglob("*.jpg")))


def _methods(run: Path, files: list[Path]) -> Iterator[dict[str, str]]:
    import prob_psenn_tf as pp

    model, exported, normal = map(pp.load, (str(run), f"{run}.onnx", f"{run}_normal"))
    methods: dict[str, Any] = {
        "assess": model.assess,
        "assess from ONNX": exported.assess,
        "assess of one class": normal.assess,
    }
    for work, method in methods.items():
        method(files[:2])
        few, many = seconds(*(functools.partial(method, files[:n]) for n in (10, 100)))
        yield _tenfold(f"{work}, on 100 photos", many, few)
    for work, own in (("explain", model), ("explain of one class", normal)):
        works = (functools.partial(method, files[0]) for method in (own.explain, own.assess))
        ours, bare = (1000 * taken for taken in seconds(*works, rounds=5))
        yield line(
            f"{work}, without drawing, of one photo",
            f"{ours:.0f} ms",
            f"{bare:.0f} ms to assess it",
            f"{ours / bare:.1f}x the time",
        )


def against_earlier(program: str, dataset: Path) -> Iterator[dict[str, str]]:
    """`program` is an earlier release's `prob-psenn`. Each first fills a cache of its own."""
    files, found = sorted(dataset.rglob("*.jpg"))[: _EXPLAINED + 1], []
    for own in (_OURS, [program]):
        with tempfile.TemporaryDirectory() as folder, _own_cache(folder):
            train = functools.partial(_verb, "train", f"--dataset={dataset}", program=own)
            train("--epochs=1", f"--workdir={folder}/first")
            training = train(f"--workdir={folder}/run")
            explain = functools.partial(_verb, "explain", f"--checkpoint={folder}/run", program=own)
            one, all_ = (explain(f"--output={folder}/{n}", *files[:n]) for n in (1, len(files)))
            found.append((training, (all_ - one) / (len(files) - 1)))
    works = (
        f"prob-psenn train on {dataset.name}, with a full cache",
        "prob-psenn explain of one more photo, drawn",
    )
    for work, ours, theirs in zip(works, *found, strict=True):
        yield line(
            work, f"{ours:.3g} s", f"{theirs:.3g} s in the earlier release", f"{theirs / ours:.2f}x"
        )


def _tenfold(work: str, many: float, few: float) -> dict[str, str]:
    return line(work, f"{many:.1f} s", f"{few:.2f} s on a tenth", f"{many / few:.1f}x the time")


@contextlib.contextmanager
def _own_cache(folder: str) -> Iterator[None]:
    before = os.environ.get("PROB_PSENN_CACHE_DIR", "")
    os.environ["PROB_PSENN_CACHE_DIR"] = f"{folder}/cache"
    try:
        yield
    finally:
        os.environ["PROB_PSENN_CACHE_DIR"] = before


def _write_photos(root: Path, count: int, seed: int) -> None:
    """Random crops of scikit-learn's two sample photographs, a class of each."""
    from sklearn.datasets import load_sample_images

    photos, random = load_sample_images().images, np.random.default_rng(seed)
    for index in range(count):
        (folder := root / str(index % 2)).mkdir(parents=True, exist_ok=True)
        (top, left), side = random.integers(0, (200, 400)), random.integers(160, 227)
        crop = photos[index % 2][top : top + side, left : left + side]
        Image.fromarray(np.rot90(crop, int(random.integers(4)))).save(folder / f"{index}.jpg")
