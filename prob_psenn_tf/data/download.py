"""Fetches a benchmark through tensorflow-datasets."""

import contextlib
import sys
import urllib.request
from pathlib import Path
from typing import Any

import filelock

from prob_psenn_tf.data.dataset import Split

PATIENCE_SECONDS = 15.0


def through_tfds(name: str) -> list[Split]:
    """Returns the training and test splits, or raises `ConnectionError`."""
    import tensorflow_datasets as tfds  # Slow to import, and only needed here.

    builder = tfds.builder(name)
    if not builder.is_prepared():
        root = Path(builder.data_dir_root)
        root.mkdir(parents=True, exist_ok=True)
        with filelock.FileLock(root / f"{builder.name}.lock"):
            builder = tfds.builder(name)  # Another process may have prepared it meanwhile.
            try:
                _check_hosts(builder, manual_dir=root / "downloads" / "manual")
                with contextlib.redirect_stdout(sys.stderr):  # Standard output is for results.
                    builder.download_and_prepare()
            except (
                OSError,
                tfds.download.DownloadError,
                tfds.download.download_manager.NonMatchingChecksumError,
            ) as error:
                raise ConnectionError(str(error).partition("\n")[0][:200]) from error
    splits = builder.as_dataset(split=["train", "test"], batch_size=-1, as_supervised=True)
    return [Split(images, labels) for images, labels in tfds.as_numpy(splits)]


def _check_hosts(builder: Any, manual_dir: Path) -> None:
    """Fails soon if a host is down. TFDS itself sets no timeout, and would wait for ever."""
    for url, info in builder.url_infos.items():
        if not (manual_dir / info.filename).exists():
            request = urllib.request.Request(url, headers={"User-Agent": "prob-psenn-tf"})
            urllib.request.urlopen(request, timeout=PATIENCE_SECONDS).close()
