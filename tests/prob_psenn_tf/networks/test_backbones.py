import json

import numpy as np
import pytest
from safetensors.numpy import load_file
from scipy import special

from prob_psenn_tf.networks import backbones
from prob_psenn_tf.networks.backbones import dinov2
from tests.helpers import write_backbone

IMAGES = np.float32(np.random.default_rng(0).integers(0, 256, (1, 8, 8, 3)))


def test_the_transformer_matches_a_loop_over_patches_and_heads(tmp_path):
    w = load_file(write_backbone(tmp_path) / "model.safetensors")

    def norm(x, name):
        return (x - x.mean(1)[:, None]) / x.std(1)[:, None] * w[f"{name}.weight"] + w[
            f"{name}.bias"
        ]

    def dense(x, name):
        return x @ w[f"{name}.weight"].reshape(-1, x.shape[1]).T + w[f"{name}.bias"]

    pixels = ((IMAGES[0] / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]).transpose(2, 0, 1)
    patches = np.array([pixels[:, i : i + 4, j : j + 4].ravel() for i in (0, 4) for j in (0, 4)])
    x = np.vstack([w["embeddings.cls_token"][0], dense(patches, dinov2._PATCHES)])
    x, block = x + w[dinov2._POSITIONS][0], "encoder.layer.0"
    q, k, v = (
        np.hsplit(dense(norm(x, f"{block}.norm1"), f"{block}.attention.attention.{role}"), 2)
        for role in ("query", "key", "value")
    )
    heads = np.hstack([special.softmax(q[h] @ k[h].T / 2, axis=1) @ v[h] for h in (0, 1)])
    x += w[f"{block}.layer_scale1.lambda1"] * dense(heads, f"{block}.attention.output.dense")
    h = dense(norm(x, f"{block}.norm2"), f"{block}.mlp.fc1")
    x += w[f"{block}.layer_scale2.lambda1"] * dense(h * special.ndtr(h), f"{block}.mlp.fc2")
    x = norm(x, "layernorm")
    ours = backbones.load(str(tmp_path), (8, 8))(IMAGES)
    np.testing.assert_allclose(ours[0], [*x[0], *x[1:].mean(axis=0)], atol=1e-3)


def test_a_backbones_own_colours_and_epsilon_are_followed_and_its_activation_checked(tmp_path):
    usual = backbones.load(str(write_backbone(tmp_path)), (8, 8))
    own = {"image_mean": [0.5] * 3, "image_std": [0.25] * 3}
    (tmp_path / "preprocessor_config.json").write_text(json.dumps(own))
    mean, deviation = 255 * np.array(usual.colours, np.float32)
    expected = usual(mean + deviation * (IMAGES / 255 - 0.5) / 0.25)
    np.testing.assert_allclose(backbones.load(str(tmp_path), (8, 8))(IMAGES), expected, atol=1e-4)
    config = json.loads((tmp_path / "config.json").read_text())
    (tmp_path / "config.json").write_text(json.dumps(config | {"layer_norm_eps": 9.0}))
    assert not np.allclose(backbones.load(str(tmp_path), (8, 8))(IMAGES), expected, atol=0.01)
    (tmp_path / "config.json").write_text(json.dumps(config | {"hidden_act": "relu"}))
    with pytest.raises(ValueError, match="hidden_act is relu"):
        backbones.load(str(tmp_path), (8, 8))


def test_what_cannot_be_a_backbone_is_named(tmp_path, monkeypatch):
    with pytest.raises(FileNotFoundError, match="lacks config.json"):
        backbones.load(str(tmp_path), (8, 8))
    with pytest.raises(ValueError, match="multiple of 4"):
        backbones.load(str(write_backbone(tmp_path)), (9, 9))
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "bert"}))
    with pytest.raises(ValueError, match="neither DINOv2"):
        backbones.load(str(tmp_path), (8, 8))
    (tmp_path / "model.safetensors").write_text("no weights")
    with pytest.raises(ValueError, match="damaged"):
        backbones.load(str(tmp_path), (8, 8))

    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    with pytest.raises(
        ConnectionError, match="facebook/dinov2-small.*connect.*in a folder.*recommended"
    ):
        backbones.load("facebook/dinov2-small", (8, 8))
