import dataclasses
import json

import pytest

from baselines.configs import PSENNConfig
from prob_psenn_tf.training import config
from prob_psenn_tf.training.config import ProbPSENNConfig
from tests.helpers import ROOT


def test_identities_are_pinned():
    """A change here orphans every stored run. Raise `recipe` if that is what you mean."""
    assert ProbPSENNConfig().identity("68f4a203e7f46b78") == "cbec459c283d"
    assert PSENNConfig().identity("68f4a203e7f46b78") == "7f087e9652af"


@pytest.mark.parametrize("model", ["prob_psenn", "psenn", "senn", "black_box"])
def test_defaults_are_those_of_the_published_records(model):
    """An identity leaves defaults out, so a changed default would pass for the old one."""
    records = [
        json.loads(path.read_bytes()) for path in ROOT.glob(f"results/runs/*-{model}-*/*.json")
    ]
    assert records
    for record in records:
        assert (
            config.from_dict(record["config"]).identity(record["fingerprint"]) == record["identity"]
        )


def test_settings_and_data_change_an_identity_but_paths_and_new_fields_do_not():
    @dataclasses.dataclass(frozen=True)
    class Later(ProbPSENNConfig):
        dropout: float = 0.0

    usual = ProbPSENNConfig().identity("data")
    assert Later(dataset="moved/elsewhere").identity("data") == usual
    others = [Later(dropout=0.1), Later(seed=1), Later(int_floor=None), PSENNConfig()]
    assert len({usual, Later().identity("other"), *(c.identity("data") for c in others)}) == 6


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
