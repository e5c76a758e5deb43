"""`fit` leaves the process, and whatever it was given, as it found them."""

import random
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import keras
import numpy as np
import pytest
import tensorflow as tf

import prob_psenn_tf as pp
from prob_psenn_tf.data.images import decode
from tests.helpers import ROOT, write_folder

LABELS = np.arange(40) % 2
VECTORS = np.random.default_rng(0).normal(size=(40, 3)) + LABELS[:, None]


@pytest.mark.slow
def test_the_callers_random_numbers_go_on():
    np.random.seed(5)
    random.seed(5)
    drawn = []
    for _ in range(3):
        pp.fit((VECTORS, LABELS), verbose=0)
        plain = np.random.rand(), random.random()
        drawn.append((*plain, float(tf.random.uniform(())), float(keras.random.uniform(()))))
    numpys, pythons, *others = zip(*drawn, strict=True)
    assert list(numpys) == list(np.random.RandomState(5).rand(3))
    assert pythons[0] == random.Random(5).random()
    assert [len(set(values)) for values in others] == [3, 3]


def test_reading_on_threads_silences_no_warning(tmp_path):
    files, before = sorted(write_folder(tmp_path).glob("*/*")), list(warnings.filters)
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda file: decode.read(file, (64, 64), 3), 40 * files))
    assert warnings.filters == before


SCRIPT = """
import keras, numpy as np, tensorflow as tf, prob_psenn_tf as pp
x, y = np.uint8(np.random.default_rng(0).integers(0, 255, (40, 4, 4, 3))), np.arange(40) % 2
quick = {"epochs": 1, "min_steps": 1, "verbose": 0}
backbone = keras.Sequential([keras.Input((4, 4, 3)), keras.layers.Dense(4)])
pp.fit((x, y), backbone=backbone, image_size=4, **quick).explain(x[0])
model = pp.fit((x, y), "recommended", **quick)
model.evaluate(tf.data.Dataset.from_tensor_slices((x, y)).batch(8), verbose=0)
"""


@pytest.mark.slow
def test_it_asks_nobody_to_report_to_tensorflow():
    result = subprocess.run(
        [sys.executable, "-c", SCRIPT], cwd=ROOT, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    assert "AutoGraph" not in result.stderr


def test_a_warning_is_at_the_users_line_so_that_python_shows_it_for_each(trained, digits):
    with pytest.warns(UserWarning, match="value_range") as caught:
        trained.assess(digits.test.images[:2] / 255)
    assert {warning.filename for warning in caught} == {__file__}
