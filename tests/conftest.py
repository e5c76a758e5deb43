import os

from experiments.runs import runtime

runtime.start(threads=1)

import keras  # noqa: E402
import pytest  # noqa: E402

import prob_psenn_tf as pp  # noqa: E402
from tests import helpers  # noqa: E402


def pytest_configure(config):
    """No other test may download a backbone, or find one that was downloaded."""
    if config.getoption("markexpr") != "network":
        os.environ.update(HF_HUB_OFFLINE="1", HF_HUB_CACHE=str(helpers.ROOT / "tests/no-models"))


@pytest.fixture(autouse=True)
def _seeded():
    keras.utils.set_random_seed(0)


@pytest.fixture(autouse=True, scope="session")
def _own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PROB_PSENN_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def digits():
    return pp.load_dataset("digits", image_size=8)


@pytest.fixture(scope="session")
def trained(digits):
    """A small Prob-PSENN that has learnt the digits. Do not change it."""
    keras.utils.set_random_seed(0)
    names = [f"digit {name}" for name in digits.class_names]
    model = pp.ProbPSENN(*helpers.autoencoder(latent_dim=6), 10, class_names=names)
    model.compile(keras.optimizers.Adam(0.01))
    model.fit(digits.train.images, digits.train.labels, epochs=15, batch_size=64, verbose=0)
    model.fit_reference(digits.train.images, digits.train.labels)
    return model
