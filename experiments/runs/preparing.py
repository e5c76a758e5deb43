"""Downloads a dataset of TensorFlow Datasets in a process of its own.

Preparing one computes with TensorFlow, after which a process can choose neither its threads nor
its device, and holds on to every GPU.
"""

import json
import os
import subprocess
import sys
from collections.abc import Mapping
from typing import Any

from absl import logging

from experiments.runs import plugins, runtime
from prob_psenn_tf.data import loading
from prob_psenn_tf.data.request import Columns
from prob_psenn_tf.data.sources import tfds
from prob_psenn_tf.errors import InputError


def prepare(settings: Mapping[str, Any], data_dir: str | None) -> None:
    """Does nothing for any other dataset, or for one that is prepared."""
    dataset = settings.get("dataset", "")
    if not dataset.startswith(tfds.PREFIX):
        return
    with runtime.quiet_start():  # A builder's module may import TensorFlow.
        builder = tfds.builder_of(dataset, loading.data_folder(data_dir))
    tfds.keys_of(builder, Columns(settings.get("file_column"), settings.get("label_column")))
    if builder.is_prepared():
        return
    print(f"Preparing {dataset} in {builder.data_dir}.", file=sys.stderr, flush=True)
    task = json.dumps([plugins.IMPORTED, dataset, data_dir])
    command = [sys.executable, "-P", "-m", __spec__.name, task]
    variables = {**os.environ, "CUDA_VISIBLE_DEVICES": ""}
    child = subprocess.run(command, env=variables, stdout=subprocess.PIPE, text=True)
    if child.returncode:
        raise InputError(child.stdout.strip() or f"Preparing {dataset} failed. Try again.")


def _work(task: str) -> None:
    imports, dataset, data_dir = json.loads(task)
    runtime.start()
    logging.set_verbosity(logging.ERROR)
    for name, place in imports.items():
        plugins.load([name], place)
    tfds.prepare(tfds.builder_of(dataset, loading.data_folder(data_dir)))


if __name__ == "__main__":
    try:
        _work(sys.argv[1])
    except InputError as error:
        print(error)
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(130)
