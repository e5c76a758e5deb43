"""The whole-image heads on a tiny random backbone, the cache, and embeddings."""

import json
import shutil
from unittest import mock

import keras
import numpy as np
import pytest
from matplotlib.text import Text
from PIL import Image
from scipy.spatial.distance import cdist
from scipy.special import softmax

import prob_psenn_tf as pp
from prob_psenn_tf.inputs.embedding import Embedder
from prob_psenn_tf.networks import backbones
from tests.helpers import ROOT, call, run, write_backbone, write_folder

pytestmark = pytest.mark.slow

QUICK = {"epochs": 1, "verbose": 0, "latent_dim": 4, "learning_rate": 0.02, "parts": None}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("photos")
    write_backbone(root / "backbone")
    write_folder(root / "pets", ("cat", "dog", "owl"), count=40, shape=(30, 40, 3))
    return root


@pytest.fixture(scope="module")
def model(folder):
    return pp.fit(
        folder / "pets", "photos", backbone=str(folder / "backbone"), image_size=16, **QUICK
    )


def test_it_predicts_from_the_distances_of_a_whole_photos_features(model, folder):
    path = folder / "pets/dog/0.png"
    square = Image.open(path).resize((16, 16), Image.Resampling.BICUBIC)
    z = model.encoder(model.backbone(np.float32([square])))
    d = cdist(z, model.explainer().sets.reshape(-1, 4), "sqeuclidean").reshape(30, 3)
    assessment = model.assess(path, abstain_rate=0.1)
    p = softmax(-d - model.scaling.class_terms, axis=1).mean(axis=0)
    np.testing.assert_allclose(assessment.probabilities[0], p, atol=1e-4)
    assert list(assessment.labels) == [1]
    assert len(assessment.scores) == 6
    assert model.decide(Image.new("RGB", (50, 20), "red"), 0.1).abstain[0]


def test_a_prototype_is_shown_as_the_nearest_photo_of_its_class_and_none_twice(model, folder):
    e = model.explain(folder / "pets/dog/0.png")
    files = np.array(model.reference.fitted.examples.sources)
    codes = model.encode([folder / "pets" / file for file in files])
    for row in ((*e.evidence, *e.other_forms), e.counter_arguments):
        assert len({p.source for p in row}) == len(row)
        for p in row:
            own = np.char.startswith(files, model.class_names[p.label])
            nearest = cdist(model.explainer().sets[[p.index], p.label], codes[own]).argmin()
            assert p.source == files[own][nearest]
            np.testing.assert_array_equal(p.image, model.read_image(folder / "pets" / p.source))
    assert e.counterfactual.source == next(n.source for n in e.neighbours if n.label == e.rivals[0])

    real = np.stack([codes[model.explainer().stand_ins]])[0]
    points = np.float32(np.random.default_rng(0).normal(0, 2, (200, 4)))
    theirs, ours = (
        softmax(-np.square(points[:, None, None] - r).sum(-1), axis=2).mean(1).argmax(1)
        for r in (real, model.explainer().sets)
    )
    assert model.explainer().agreement(points) == pytest.approx((theirs == ours).mean(), abs=0.006)


def test_only_new_content_is_embedded_even_after_an_interruption(
    model, folder, tmp_path, monkeypatch
):
    pets = shutil.copytree(folder / "pets/cat", tmp_path / "pets/cat").parent
    write_folder(pets, ("fox", "hen"), count=6, seed=5)
    images = pp.load_dataset(pets, image_size=16, crop=True).train.images
    seen, records = [], Embedder._records

    def counting(self, images):
        seen.append(len(images))
        if len(seen) == 2:
            raise KeyboardInterrupt
        return records(self, images)

    monkeypatch.setattr(Embedder, "_records", counting)
    monkeypatch.setattr("prob_psenn_tf.inputs.embedding._SAVED_EVERY", 3)
    monkeypatch.setattr("prob_psenn_tf.inputs.embedding.cores", lambda: 1)
    new = images[[path.parent.name != "cat" for path in images.sources]]
    with pytest.raises(KeyboardInterrupt):
        model.kind.embed(new)
    features = model.kind.embed(new)
    assert sum(seen) == len(new) + seen[1]
    np.testing.assert_allclose(features, model.backbone(np.float32(new)), atol=1e-4)
    monkeypatch.setattr("prob_psenn_tf.inputs.embedding.cores", lambda: 3)
    np.testing.assert_array_equal(model.kind.embed(np.asarray(new)), features)
    seen.clear()
    model.kind.embed(pp.load_dataset(folder / "pets", image_size=16, crop=True).train.images)
    assert not seen


def test_training_decodes_no_file_twice(folder, tmp_path, monkeypatch):
    write_folder(tmp_path / "pets", count=12, shape=(30, 40, 3), seed=7)
    decoded, flat = [], pp.data.images.decode.flat
    monkeypatch.setattr(pp.data.images.decode, "flat", lambda *a: decoded.append(a[0]) or flat(*a))
    flags = f"--backbone={folder / 'backbone'}", "--image_size=16", "--parts=0"
    out, _ = call("train", "--dataset=pets", *flags, cwd=tmp_path)
    assert len(decoded) == len(set(decoded)) == 24
    assert "Cross-validated accuracy" in out


def test_int8_is_near_float32_has_its_own_key_and_ignores_the_batch(tmp_path):
    folder = str(write_backbone(tmp_path, width=64))
    images = np.random.default_rng(0).integers(0, 256, (4, 8, 8, 3))
    exact, small = (Embedder(backbones.load(folder, (8, 8), name)) for name in ("float32", "int8"))
    assert 0 < np.diag(cdist(exact(images), small(images), "cosine")).max() < 0.05
    assert exact.identity != small.identity
    np.testing.assert_array_equal(small(images)[2:3], small(images[2:3]))


def test_a_saved_model_explains_offline_without_dataset_or_backbone(
    model, folder, tmp_path, monkeypatch
):
    model.save(tmp_path / "model.keras", examples=True)
    write_folder(tmp_path / "new", count=1)
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("PROB_PSENN_CACHE_DIR", str(tmp_path / "unused"))
    out, _ = run("explain", "--checkpoint=model.keras", "--output=out", "new", cwd=tmp_path)
    assert str(model.explain(tmp_path / "new/dog/0.png")) in out
    assert sorted(p.parent.name for p in tmp_path.glob("out/*/0.png.png")) == ["cat", "dog"]
    assert not (tmp_path / "unused").exists()


def test_without_its_examples_it_says_where_the_pictures_are(model, folder, tmp_path):
    model.save(tmp_path / "model.keras")
    e = pp.load(tmp_path).explain(folder / "pets/dog/0.png")
    assert e.class_name == "dog"
    assert e.evidence[0].image is None
    assert any("examples.npz" in text.get_text() for text in e.plot().findobj(Text))


def test_any_keras_model_will_do_and_thumbnails_can_be_left_out(folder, tmp_path):
    network = keras.Sequential([keras.Input((None, None, 3)), keras.layers.Conv2D(6, 3)])
    before, data = network.get_weights()[0], pp.load_dataset(folder / "pets")
    model = pp.fit(data, backbone=network, image_size=8, thumbnails=False, exemplars=9, **QUICK)
    model.save(tmp_path / "model.keras", examples=True)
    model = keras.models.load_model(tmp_path / "model.keras")
    np.testing.assert_array_equal(model.backbone.get_weights()[0], before)
    assert list(np.bincount(model.reference.fitted.examples.labels)) == [3, 3, 3]
    assert not len(model.reference.fitted.examples.files)
    e = model.explain(folder / "pets/owl/3.png")
    assert e.evidence[0].image is None
    assert e.evidence[0].source.startswith("owl/")
    e.plot().savefig(tmp_path / "explanation.png", dpi=50)


def test_embeddings_of_any_scale_are_explained_by_ids(tmp_path):
    rng, labels = np.random.default_rng(0), np.arange(150) % 3
    x = 1e-3 * (rng.normal(size=(150, 20)) + 3 * np.eye(3, 20)[labels] - 5)
    ids = [f"sample-{index}" for index in range(150)]
    np.savez(tmp_path / "vectors.npz", x_train=x, y_train=labels, ids_train=ids)
    out, _ = call("train", "--dataset=vectors.npz", "--epochs=1", "--workdir=run", cwd=tmp_path)
    assert float(out.partition("Test accuracy: ")[2].partition("%")[0]) > 85
    stored, ours = (
        keras.models.load_model(tmp_path / "run/model.keras"),
        pp.fit(tmp_path / "vectors.npz", epochs=1),
    )
    np.testing.assert_array_equal(stored.assess(x).probabilities, ours.assess(x).probabilities)
    own = ours.reference.fitted.examples.sources[0]
    e = ours.explain(x[ids.index(own)])
    assert e.neighbours[0].source == own
    assert own in str(e)
    e.plot().savefig(tmp_path / "explanation.png", dpi=50)


@pytest.mark.long
def test_the_verbs_that_measure_the_preset(folder, tmp_path):
    flags = f"--datasets={folder / 'pets'}", f"--backbone={folder / 'backbone'}", "--seeds=1"
    with mock.patch("prob_psenn_tf.data.images.photos.SIDE", 16):
        out, _ = call("photos", *flags, "--epochs=1", "--painted=2", cwd=tmp_path)
        assert "| Logistic regression" in out
        assert "100.0" in out
        assert "24 test photos" in out
        out, _ = call("decisions", *flags, "--promised=pets", "--splits=1", cwd=tmp_path)
    assert "Mean U" in out
    assert "shortlists that hold" in out


@pytest.mark.long
def test_decisions_are_measured_on_pixels_without_a_backbone(tmp_path):
    flags = "--datasets=digits", "--as_pixels=digits", "--promised=digits", "--backbone=absent"
    with mock.patch("experiments.studies.decisions.doubt.SIZES", (5, 200)):
        call("decisions", *flags, "--splits=1", "--seeds=1", cwd=tmp_path)
    promises, doubt = json.loads((tmp_path / "workdir/decisions.json").read_bytes())["lines"]
    assert promises["metrics"]["coverage"] > 92
    assert abs(doubt["metrics"]["lead_5"]) < 10


@pytest.mark.network
@pytest.mark.parametrize("backbone", ["facebook/dinov2-small", "timm/resnet18.a1_in1k"])
def test_a_real_backbone_tells_a_few_photos_apart(backbone, tmp_path):
    from sklearn.datasets import load_sample_images

    for name, photo in zip(("temple", "flower"), load_sample_images().images, strict=True):
        (tmp_path / name).mkdir()
        for index in range(6):
            part = photo[20 * index : 300 + 20 * index, 100 + 25 * index : 400 + 25 * index]
            Image.fromarray(part).save(tmp_path / name / f"{index}.jpg")
    data = pp.load_dataset(tmp_path, crop=True)
    model = pp.fit(data, backbone=backbone, epochs=1, verbose=0)
    assert list(model.assess(data.test.images).labels) == list(data.test.labels)
    novelty = model.novelty([*data.test.images, ROOT / "examples/star.png"])
    assert novelty.argmax() == len(data.test)
