"""Fetches a benchmark through tensorflow-datasets."""

import contextlib
import hashlib
import http.client
import sys
import urllib.request
from pathlib import Path
from typing import Any

from prob_psenn_tf import progress
from prob_psenn_tf.data import locks
from prob_psenn_tf.data.dataset import Split

PATIENCE_SECONDS = 15.0


def through_tfds(name: str) -> list[Split]:
    """Returns the training and test splits, or raises `ConnectionError`."""
    import tensorflow_datasets as tfds  # Slow to import, and only needed here.

    builder = tfds.builder(name)
    if not builder.is_prepared():
        root = Path(builder.data_dir_root)
        root.mkdir(parents=True, exist_ok=True)
        with locks.on(root / f"{builder.name}.lock"):
            builder = tfds.builder(name)  # Another process may have prepared it meanwhile.
            try:
                _fetch(builder, manual_dir := root / "downloads" / "manual")
                config = tfds.download.DownloadConfig(manual_dir=manual_dir)
                with contextlib.redirect_stdout(sys.stderr):  # Standard output is for results.
                    builder.download_and_prepare(download_config=config)
            except (
                OSError,
                http.client.HTTPException,
                tfds.download.DownloadError,
                tfds.download.download_manager.NonMatchingChecksumError,
            ) as error:
                raise ConnectionError(str(error).partition("\n")[0][:200]) from error
    splits = builder.as_dataset(split=["train", "test"], batch_size=-1, as_supervised=True)
    return [Split(images, labels) for images, labels in tfds.as_numpy(splits)]


def _fetch(builder: Any, manual_dir: Path) -> None:
    """Puts the files where TFDS looks first. Its own download would wait for ever on a stall."""
    manual_dir.mkdir(parents=True, exist_ok=True)
    for url, info in builder.url_infos.items():
        if (path := manual_dir / info.filename).exists():
            continue
        request = urllib.request.Request(url, headers={"User-Agent": "prob-psenn-tf"})
        with (
            urllib.request.urlopen(request, timeout=PATIENCE_SECONDS) as response,
            progress.bar(int(info.size), f"Downloading {info.filename}", "B") as bar,
        ):
            content = bytearray()
            while part := response.read(2**16):
                content += part
                bar.update(len(part))
        if hashlib.sha256(content).hexdigest() != info.checksum:
            raise ConnectionError(f"{info.filename} arrived damaged")
        (partial := path.with_suffix(".partial")).write_bytes(content)
        partial.replace(path)
