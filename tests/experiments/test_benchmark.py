"""What the benchmark counts and compares. Its timings are not tested."""

import numpy as np
import pytest

import prob_psenn_tf as pp
from experiments.studies.speed import training_speed
from prob_psenn_tf.networks import backbones
from prob_psenn_tf.training.heads import choosing
from tests.helpers import write_backbone


def test_operations_are_counted_as_by_hand():
    first = {"mlp": 784 * 1000, "cnn": 14 * 14 * 9 * 32}
    rest = {
        "mlp": 1000 * 1000 + 1000 * 10,
        "cnn": (7 * 7 + 4 * 4) * 9 * 32 * 32 + 2 * 2 * 9 * 32 * 10 + 40 * 10,
    }
    for kind in first:
        model = pp.ProbPSENN(*getattr(pp.autoencoders, kind)((28, 28, 1)), 10)
        products = 3 * 2 * (first[kind] + rest[kind]) - first[kind]
        assert training_speed.operations_per_image(model) == 2 * products


@pytest.mark.slow
def test_the_pytorch_peer_has_our_weights_and_our_loss():
    torch = pytest.importorskip("torch")
    from experiments.studies.speed import torch_peer

    data = pp.load_dataset("digits")
    for config in reversed(training_speed._CASES.values()):
        ours, peer = choosing.by_epochs(config).compiled_model(data), torch_peer.build(config)
        sizes = sorted(np.prod(weight.shape) for weight in ours.trainable_weights)
        assert sorted(weight.numel() for weight in peer.parameters()) == sizes

    values = [w.T for w in (*ours.encoder.get_weights(), *ours.decoder.get_weights())]
    values = [*ours.prototypes.get_weights(), *values]
    for weight, value in zip(peer.parameters(), values, strict=True):
        weight.data = torch.tensor(value)
    x, y = data.test.images[:16], data.test.labels[:16]
    inputs = np.float32(x).transpose(0, 3, 1, 2), np.int64(y), ours.inference_noise.numpy()
    terms = ours.loss_terms(x, y)
    loss = sum(weight * np.mean(terms[name]) for name, weight in ours.term_weights.items())
    assert peer(*map(torch.tensor, inputs)).item() == pytest.approx(loss, rel=1e-4)


@pytest.mark.slow
def test_the_backbones_peers_compute_our_features(tmp_path):
    pytest.importorskip("openvino")
    from experiments.studies.speed import torch_backbone

    ours = backbones.load(str(write_backbone(tmp_path)), (16, 16))
    images = np.float32(np.random.default_rng(0).integers(0, 256, (2, 16, 16, 3)))
    graph = torch_backbone.as_onnx(ours, images, tmp_path / "peer.onnx")
    for run in (
        torch_backbone.in_pytorch(ours, False, 1),
        torch_backbone.in_onnx_runtime(graph, 1),
        torch_backbone.in_openvino(graph, 1),
    ):
        np.testing.assert_allclose(run(images), ours(images), atol=1e-4)
