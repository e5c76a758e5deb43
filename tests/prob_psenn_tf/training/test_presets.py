import numpy as np
import pytest

import prob_psenn_tf as pp
from baselines.configs import SENNConfig
from experiments.runs import checkpoint, environment, store, training
from experiments.runs.loading import load_model
from experiments.shell import flags
from experiments.studies.recommended.tables import VARIANTS
from prob_psenn_tf.training import presets
from prob_psenn_tf.training.config import ProbPSENNConfig
from prob_psenn_tf.training.heads import choosing
from prob_psenn_tf.training.heads.autoencoding import Autoencoding
from prob_psenn_tf.training.heads.closed_form import ClosedForm
from prob_psenn_tf.training.heads.parts import Parts
from tests.helpers import write_folder


def test_own_images_get_the_recommended_preset_and_the_benchmarks_the_papers():
    assert presets.resolve({"dataset": "mnist"}) == ProbPSENNConfig("mnist")
    assert presets.resolve({"dataset": "mine", "preset": "paper"}) == ProbPSENNConfig("mine")
    assert presets.resolve({"dataset": "mine", "model": "senn"}) == SENNConfig("mine")
    own = presets.resolve({"dataset": "mine", "latent_dim": 4})
    assert (own.covariance, own.latent_dim) == ("full", 4)
    assert (own.epochs, own.min_steps) == (14, 2000)
    with pytest.raises(ValueError, match="does not apply to `model='psenn'`"):
        presets.resolve({"model": "psenn", "preset": "recommended"})


def test_the_ablation_puts_back_the_papers_value_of_every_change_to_the_method():
    undone = {
        field: value for variant in VARIANTS.values() for field, value in variant.settings.items()
    }
    assert undone == {field: getattr(ProbPSENNConfig(), field) for field in undone}
    others = {"epochs", "min_steps", "distortion", "class_weight", "class_shares", "held_out"}
    others |= {"int_floor", "reported_epoch"}
    assert set(presets.PRESETS["recommended"]) == set(undone) | others


@pytest.mark.parametrize(
    "command",
    [
        "--model=prob_psenn --image_size=8x9 --learning_rate=0.3 --augment=True --int_floor=-1.0",
        "--model=prob_psenn --preset=paper --dataset=mine",
        "--model=prob_psenn --preset=recommended --dataset=mnist --epochs=3",
        "--model=black_box --preset=recommended --min_steps=2000 --epochs=3",
    ],
)
def test_a_records_command_is_the_one_that_was_given(command):
    words = [word[2:].split("=") for word in command.split()]
    settings = {name: flags.parse(name, v) if name in flags.fields() else v for name, v in words}
    assert environment.command(presets.resolve(settings)) == f"prob-psenn train {command}"


def test_more_epochs_never_mean_fewer_steps():
    steps = [presets.resolve({"dataset": "mine", "epochs": e}).steps(200) for e in range(14, 60)]
    assert steps[0] == presets.resolve({"dataset": "mine"}).steps(200)
    assert min(np.diff(steps)) > 0


@pytest.mark.slow
def test_python_trains_what_the_binary_does_even_when_that_is_interrupted(tmp_path, monkeypatch):
    data = pp.load_dataset(write_folder(tmp_path / "mine", count=20, shape=(4, 6, 3)))
    config = presets.resolve({"dataset": "mine", "epochs": 2, "seed": 3})
    run = store.Run(config, data.fingerprint(), tmp_path)

    def save_and_stop(*arguments, save=checkpoint.Checkpoint.save):
        save(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(checkpoint.Checkpoint, "save", save_and_stop)
        training.train(run, data)
    training.train(run, data)

    stored, ours = load_model(tmp_path), pp.fit(data, "recommended", epochs=2, seed=3, verbose=0)
    assert stored.term_weights == ours.term_weights
    assert [len(model.reference.fitted.calibration.familiar) for model in (stored, ours)] == [7, 7]
    theirs, own = (np.concatenate(m.get_weights(), axis=None) for m in (stored, ours))
    np.testing.assert_array_equal(theirs, own)
    assert store.read_record(tmp_path).metrics["test_accuracy"] == 100


def test_each_head_has_only_the_settings_that_it_uses_and_the_others_are_named():
    def head(**settings):
        config = presets.resolve({"preset": "photos", **settings})
        choosing.warn_of_unused(config, chosen := choosing.head_of(config))
        return chosen

    assert [type(head(parts=k)) for k in (None, 0, -1, 4)] == [
        Autoencoding,
        ClosedForm,
        Parts,
        Parts,
    ]
    assert (head().parts, head(parts=4).parts, head(seed=3).schedule.seed) == (None, 4, 3)
    with pytest.warns(UserWarning, match="ignores `epochs`, `latent_dim`\\."):
        head(parts=0, latent_dim=3, epochs=1, exemplars=5)
    with pytest.warns(UserWarning, match="ignores `covariance`\\."):
        head(covariance="full", latent_dim=3, epochs=1)
