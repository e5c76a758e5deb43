import dataclasses

import numpy as np
import pytest

from baselines.configs import BlackBoxConfig
from experiments.runs import checkpoint, store, training
from experiments.runs.loading import load_model
from prob_psenn_tf.data.dataset import Dataset
from prob_psenn_tf.training.config import ProbPSENNConfig
from prob_psenn_tf.training.heads.by_epochs import ByEpochs
from tests.helpers import autoencoder

pytestmark = pytest.mark.slow


def test_a_non_finite_loss_names_its_term(digits, tmp_path, monkeypatch):
    def with_broken_decoder(*arguments, build=ByEpochs.compiled_model):
        model = build(*arguments)
        model.decoder.layers[-1].bias.assign([np.nan])
        return model

    monkeypatch.setattr(ByEpochs, "compiled_model", with_broken_decoder)
    run = store.Run(ProbPSENNConfig(), digits.fingerprint(), tmp_path)
    with pytest.raises(FloatingPointError, match=r"epoch 1, step 1: rec\."):
        training.train(run, digits)
    assert store.read_record(tmp_path) is None


def test_balanced_weights_make_the_loss_a_mean_over_classes(digits, tmp_path):
    train = digits.train.take((digits.train.labels == 0) | (np.arange(len(digits.train)) % 12 == 0))
    data = Dataset(train, digits.validation, digits.test, digits.class_names)
    config = BlackBoxConfig(epochs=1, learning_rate=0.0, class_weight="balanced")
    training.train(store.Run(config, data.fingerprint(), tmp_path), data)

    record, model = store.read_record(tmp_path), load_model(tmp_path)
    nll = model.loss_terms(train.images, train.labels)["nll"].numpy()
    by_class = np.mean([nll[train.labels == label].mean() for label in range(10)])
    assert abs(by_class - nll.mean()) > 2e-4
    assert record.content["history"]["nll"] == [pytest.approx(by_class, abs=2e-5)]
    predicted = np.argmax(model(data.test.images), axis=1)
    assert record.metrics["test_accuracy"] == pytest.approx(
        100 * (predicted == data.test.labels).mean()
    )


def test_the_best_epoch_is_kept_through_an_interruption(digits, tmp_path, monkeypatch):
    def spoil_and_stop(self, epochs, save=checkpoint.Checkpoint.save):
        self.model.head.kernel.assign(-1e3 * self.model.head.kernel)
        save(self, epochs)
        raise KeyboardInterrupt

    config = BlackBoxConfig(epochs=2, batch_size=32, learning_rate=0.01, reported_epoch="best")
    digits = dataclasses.replace(digits, name="mine")
    run = store.Run(config, digits.fingerprint(), tmp_path)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(checkpoint.Checkpoint, "save", spoil_and_stop)
        training.train(run, digits)
    training.train(run, digits)

    record, model = store.read_record(tmp_path), load_model(tmp_path)
    first, last = record.content["history"]["val_accuracy"]
    kept = (model.assess(digits.validation.images).labels == digits.validation.labels).mean()
    assert kept == pytest.approx(first, abs=1e-5)
    assert first > last
    assert record.metrics["reported_epoch"] == 1
    assert record.content["accuracies"][0].startswith(f"Validation accuracy: {100 * kept:.2f}%")
    assert record.metrics["last_test_accuracy"] < record.metrics["test_accuracy"]


def test_a_file_that_is_no_model_is_named(tmp_path):
    (tmp_path / "text.keras").write_text("no model")
    autoencoder()[0].save(tmp_path / "encoder.keras")
    for name in ("text.keras", "encoder.keras", "absent.keras"):
        with pytest.raises((ValueError, FileNotFoundError), match=name):
            load_model(tmp_path / name)
