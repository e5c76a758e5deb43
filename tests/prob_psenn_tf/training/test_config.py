import dataclasses
import json

import pytest

from baselines.configs import PSENNConfig
from prob_psenn_tf.training import config
from prob_psenn_tf.training.config import ProbPSENNConfig
from tests.helpers import ROOT


def test_the_published_records_have_the_identities_of_their_recipes():
    """A new field changes every identity. Add it to the records, through a migration."""
    for path in ROOT.glob("results/runs/*/result.json"):
        record = json.loads(path.read_bytes())
        identity = config.from_dict(record["config"]).identity(record["fingerprint"])
        assert identity == record["identity"] == path.parent.name[-12:]


def test_an_identity_is_of_the_whole_recipe_and_the_data_and_not_of_defaults_or_paths():
    @dataclasses.dataclass(frozen=True)
    class Later(ProbPSENNConfig):
        epochs: int = 99

    usual = ProbPSENNConfig().identity("data")
    assert Later(dataset="moved/elsewhere", epochs=30, rec_weight=10).identity("data") == usual
    others = [Later(), ProbPSENNConfig(seed=1), ProbPSENNConfig(int_floor=-1), PSENNConfig()]
    assert len({usual, Later().identity("other"), *(c.identity("data") for c in others)}) == 6


def test_a_name_of_ours_cannot_be_registered_again():
    def cnn(): ...

    with pytest.raises(ValueError, match="'cnn' is taken"):
        config.register_autoencoder(cnn)
    with pytest.raises(ValueError, match="'prob_psenn' is taken"):
        config.register_model(type("Mine", (ProbPSENNConfig,), {}))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"model": "psenn", "latent_dim": 5}, "`latent_dim` does not apply"),
        ({"epochs": 0}, "`epochs` must be 1 or more"),
        ({"covariance": "round"}, "diag, full"),
        ({"learning_rate": float("nan")}, "finite"),
    ],
)
def test_bad_settings_name_the_field(settings, message):
    with pytest.raises(ValueError, match=message):
        config.from_dict(settings)
