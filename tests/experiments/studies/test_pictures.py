import io
import types
from unittest import mock

import numpy as np
import pytest
from matplotlib.text import Text

import prob_psenn_tf as pp
from baselines.configs import PSENNConfig
from experiments import figures
from experiments.runs import store
from experiments.studies.figures import drawings
from experiments.studies.reproduction import differences, paper, tables, training_length
from prob_psenn_tf.plots.canvas import stacked
from prob_psenn_tf.training.config import ProbPSENNConfig
from tests.helpers import autoencoder, write_record

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def run(digits):
    model = pp.ProbPSENN(*autoencoder(latent_dim=2), 10)
    model.fit_reference(digits.train.images, digits.train.labels)
    probabilities, labels = model(digits.test.images).numpy(), digits.test.labels
    outputs = {"probabilities": probabilities, "labels": labels}
    outputs["correct"] = probabilities.argmax(axis=1) == labels
    content = {"config": ProbPSENNConfig().as_dict(), "metrics": {"test_accuracy": 12.3}}
    return drawings.Trained(model, digits, store.Record(None, content, outputs))


EXPECTED = {
    "latent_space": "test accuracy 12.3%",
    "prototype_sets": "Sampled prototypes",
    "examples": "Training images",
    "side_by_side": "Evidence",
    "uncertainty_maps": "Epistemic minus aleatoric",
    "unfamiliarity": "Highest",
    "ambiguous_input": "Against",
    "many_classes": "Stand-in",
}


@pytest.mark.parametrize("name", sorted({plan.function for plan in figures.FIGURES.values()}))
def test_each_kind_of_figure_is_drawn_and_states_its_rule(run, name):
    draw = getattr(drawings, name)
    arguments = {"unfamiliarity": (run, run.data), "examples": (run.data,)}
    figure = draw(*arguments.get(name, (run,)))
    figure.savefig(io.BytesIO(), format="pdf")
    assert any(EXPECTED[name] in text.get_text() for text in figure.findobj(Text))
    assert draw.__doc__


def test_the_ambiguous_input_is_a_familiar_one(run, monkeypatch):
    u = types.SimpleNamespace(
        explanation_aleatoric=np.array([0.9, 0.5, 0.7]),
        explanation_epistemic=np.array([1.0, 0.1, 0.95]),
    )
    model = mock.Mock(uncertainty=lambda _: u)
    monkeypatch.setattr(drawings, "redrawn", lambda *_, **__: model)
    monkeypatch.setattr(drawings, "stacked", lambda draw: draw)
    drawings.ambiguous_input(run)
    np.testing.assert_array_equal(model.explain.call_args.args[0], run.data.test.images[2])


def test_a_difference_is_drawn_in_its_row_and_under_its_dataset(tmp_path):
    config = PSENNConfig("kmnist", epochs=200)
    record = write_record(store.run_in(tmp_path, config, "data"), [1] * 9 + [0])
    table1 = tables.build(1, paper.Protocol(seeds=1), {config: record})
    figure = stacked(lambda canvas: differences.draw(canvas, table1))
    points = [[line.get_xydata() for line in axes.lines[1:]] for axes in figure.axes]
    assert points[:2] == [[], []]
    np.testing.assert_allclose(points[2], [[[90 - 90.93, 1]]])  # The paper's second row.


def test_the_plot_of_differences_has_room_for_a_wide_error_bar(tmp_path):
    configs = [PSENNConfig("kmnist", epochs=200, seed=seed) for seed in (0, 1)]
    records = {
        config: write_record(store.run_in(tmp_path, config, "data"), [1] * 9 + [last])
        for config, last in zip(configs, (0, 1), strict=True)
    }
    table1 = tables.build(1, paper.Protocol(seeds=2), records)
    figure = stacked(lambda canvas: differences.draw(canvas, table1))
    assert figure.axes[2].get_xlim()[1] > 95 - 90.93 + np.std([90, 100], ddof=1)


def test_the_learning_curve_is_the_longest_runs_and_counts_epochs_from_one():
    def record(epochs, accuracy):
        content = {
            "config": PSENNConfig("kmnist", epochs=epochs).as_dict(),
            "metrics": {"test_accuracy": accuracy},
            "history": {"val_accuracy": [(1 + epoch) / 100 for epoch in range(epochs)]},
        }
        return store.Record(None, content, {})

    runs = [record(20, 88.0), record(60, 91.0)]
    curve, ends = stacked(lambda canvas: training_length.draw(canvas, runs)).axes
    epochs, accuracies = curve.lines[0].get_data()
    assert epochs[-1] == 60
    assert list(accuracies) == pytest.approx(list(epochs))
    assert list(ends.lines[0].get_ydata()) == [88.0, 91.0]
