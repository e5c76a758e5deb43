import subprocess
import sys

import pytest

from tests.helpers import ROOT

LOAD = """
import sys, importlib, pkgutil
import baselines, prob_psenn_tf
assert not {"tensorflow", "keras"} & set(sys.modules)
import keras
announced = set(keras.saving.get_custom_objects())
print(keras.models.load_model("examples/mnist.keras").explain("examples/three.png").class_name)
for package in (prob_psenn_tf, baselines):
    for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
        importlib.import_module(module.name)
print(*(name for name in keras.saving.get_custom_objects() if name not in announced))
"""


@pytest.mark.slow
def test_importing_starts_no_tensorflow_and_yet_keras_knows_every_class():
    result = subprocess.run([sys.executable, "-c", LOAD], cwd=ROOT, capture_output=True, text=True)
    assert result.stdout.split() == ["3"], result.stderr
