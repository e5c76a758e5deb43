"""Parts, on photographs whose class is a coloured spot, and a backbone that sees only colours."""

import csv
import dataclasses

import keras
import numpy as np
import pytest
import tensorflow as tf
from ai_edge_litert.interpreter import Interpreter
from matplotlib.text import Text
from PIL import Image
from scipy.spatial.distance import cdist

import prob_psenn_tf as pp
from tests.helpers import call

pytestmark = pytest.mark.slow

COLOURS = {"blue": (0, 0, 255), "green": (0, 255, 0), "red": (255, 0, 0)}
SETTINGS = {"image_size": 32, "parts": 2, "epochs": 1, "verbose": 0}


def colour_backbone():
    layers = keras.layers
    mixing = layers.Dense(12, kernel_initializer=keras.initializers.RandomNormal(0, 1, seed=0))
    steps = [layers.Rescaling(1 / 128, -1), layers.AveragePooling2D(4), mixing]
    return keras.Sequential([keras.Input((32, 32, 3)), *steps])


def photo(path, name, seed, tag=False):
    """128 wide and 64 high. Returns the spot's centre."""
    rng = np.random.default_rng(seed)
    pixels = np.uint8(rng.integers(150, 200, (64, 128, 3)))
    row, column = rng.integers(2, 8, 2)
    pixels[8 * row : 8 * row + 8, 16 * column : 16 * column + 16] = COLOURS.get(name, 175)
    if tag:
        pixels[:8, :16] = 255, 0, 255
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path)
    return 16 * column + 8, 8 * row + 4


def holds(box, point):
    return box[0] < point[0] < box[2] and box[1] < point[1] < box[3]


@pytest.fixture(scope="module")
def spots(tmp_path_factory):
    root, names = tmp_path_factory.mktemp("parts"), [name for name in COLOURS for _ in range(30)]
    files = [f"{name}/{seed}.png" for seed, name in enumerate(names)]
    centres = {f: photo(root / "spots" / f, names[seed], seed) for seed, f in enumerate(files)}
    return root, centres, pp.fit(root / "spots", backbone=colour_backbone(), **SETTINGS)


def test_the_distance_is_the_weighted_sum_over_each_parts_nearest_patches(spots):
    root, _, model = spots
    (z,), sets = model.encode(root / "spots/red/60.png"), model.prototype_sets().numpy()
    draws = np.pad(sets.reshape(30, 3, -1, z.shape[1] - 1), [(0, 0)] * 3 + [(0, 1)])
    expected = np.zeros((30, 3))
    for label, term in np.ndindex(draws.shape[1:3]):
        own = draws[:, label, term]
        if term == 2:  # The whole photo.
            expected[:, label] += cdist(own, z[-1:], "sqeuclidean")[:, 0]
            continue
        nearest = cdist(own.mean(axis=0, keepdims=True), z[:64])[0].argsort()[:2]
        expected[:, label] += cdist(own, z[nearest], "sqeuclidean") @ [2 / 3, 1 / 3]
    expected *= model.distance.scale.numpy() / 2
    np.testing.assert_allclose(model.distances(root / "spots/red/60.png")[0], expected, atol=2e-3)


def test_a_training_photo_is_not_its_own_match(spots):
    root, _, model = spots
    for source in model.reference.fitted.examples.sources[::9]:
        matches = [x for part in model.explain(root / "spots" / source).parts for x in part.matches]
        assert matches
        assert source not in [match.source for match in matches]


def test_where_only_the_whole_photo_tells_it_is_a_row_and_gives_the_reason():
    """Both classes have the same two colours, in other amounts."""
    rng, labels = np.random.default_rng(0), np.arange(80) % 2
    is_red = rng.random((80, 8, 8, 1)) < 0.25 + 0.5 * labels[:, None, None, None]
    cells = np.where(is_red, (200, 40, 40), (40, 40, 200)) + rng.integers(-9, 9, (80, 8, 8, 3))
    images = np.uint8(cells.repeat(4, axis=1).repeat(4, axis=2))
    model = pp.fit((images[10:], labels[10:]), backbone=colour_backbone(), **SETTINGS)
    np.testing.assert_array_equal(model.assess(images[:10]).labels, labels[:10])
    e = model.explain(images[0])
    assert [part.is_whole for part in e.parts] == [False, False, True]
    assert e.parts[-1].weight > e.margin / 2
    assert sum(part.weight for part in e.parts) == pytest.approx(e.margin, rel=1e-3)
    none_found = [dataclasses.replace(part, box=None) for part in e.parts[:2]]
    assert "because the photo as a whole" in str(
        dataclasses.replace(e, parts=(*none_found, e.parts[2]))
    )


def test_the_weights_add_up_to_the_margin_and_the_boxes_are_in_each_files_pixels(spots):
    root, centres, model = spots
    for seed, name in enumerate(COLOURS, 100):
        centre = photo(path := root / "new.png", name, seed)
        e, mean = model.explain(path), model.distances(path)[0].mean(axis=0)
        margin = mean[e.parts_against[0].label] - mean[e.label]
        assert sum(part.weight for part in e.parts) == pytest.approx(margin, abs=1e-3)
        assert sum(part.weight for part in e.parts_against) == pytest.approx(-margin, abs=1e-3)
        part = e.parts[0]
        assert e.class_name == name
        assert holds(part.box, centre)
        assert part.agreement == 1
        assert tuple(model.assess([path]).box[0]) == part.box
        row, column = np.unravel_index(e.heat_map.argmax(), (32, 32))
        assert holds(part.box, (4 * column, 2 * row))
        for match in part.matches:
            assert match.source.startswith(name)
            assert holds(match.box, centres[match.source])
            assert (np.abs(match.image - np.array(COLOURS[name])).max(axis=-1) < 40).any()
    assert e.evidence
    assert {n.label for n in e.neighbours} == {e.label, e.rivals[0]}
    assert e.counterfactual.label == e.rivals[0]
    texts = [text.get_text() for text in e.plot().findobj(Text)]
    assert part.matches[0].source.partition("/")[2] in texts
    assert e.how_sure() in " ".join(texts)
    e.save(root / "quick.png")
    e.plot().savefig(root / "slow.png")
    quick, slow = (
        Image.open(root / f"{x}.png").convert("RGB").resize((70, 70)) for x in ("quick", "slow")
    )
    assert np.abs(np.int16(quick) - slow).mean() < 2


def test_a_part_that_is_not_there_has_no_box(spots):
    root, _, model = spots
    photo(root / "red.png", "red", 200)
    strongest = min(model.explain(root / "red.png").parts_against[:2], key=lambda x: x.weight)
    assert strongest.missing
    assert strongest.image is None
    assert strongest.matches


def test_every_photo_but_the_test_split_trains_and_is_tried(spots):
    root, _, model = spots
    data, fitted = pp.load_dataset(root / "spots", crop=True), model.reference.fitted
    assert set(fitted.examples.sources) == {*data.train.ids, *data.validation.ids}
    assert len(fitted.calibration.labels) == 72
    assert fitted.calibration.right.mean() > 0.95


def test_files_verbs_and_exports_give_the_same_boxes_and_decisions(spots, tmp_path):
    root, _, model = spots
    files, promise = sorted(root.glob("spots/*/*0.png")), {"error_rate": 0.1, "coverage": 0.9}
    assessment, flags = model.assess(files, **promise), ("--error_rate=0.1", "--coverage=0.9")
    model.save(tmp_path / "model.keras")
    e = pp.load(tmp_path).explain(files[0])
    assert e.parts[0].box == tuple(assessment.box[0])
    assert not e.parts[0].matches
    assert "npz" in str(e)
    out, _ = call("predict", f"--checkpoint={tmp_path}", *flags, "--probabilities", *files)
    rows = list(csv.DictReader(out.lstrip("\ufeff").splitlines()))
    assert [list(map(float, row["box"].split())) for row in rows] == assessment.box.tolist()
    assert [row["shortlist"] for row in rows] == [path.parent.name for path in files]
    np.testing.assert_allclose(
        [float(r["p_red"]) for r in rows], assessment.probabilities[:, 2], atol=1e-5
    )

    model.export(tmp_path / "served", verbose=False, **promise)
    loaded = tf.saved_model.load(tmp_path / "served")
    served = loaded.assess_files([p.read_bytes() for p in files])
    model.export(tmp_path / "m.tflite", "litert", False, **promise)
    pixels = np.float32([model.read_image(path) for path in files])
    lite = Interpreter(str(tmp_path / "m.tflite")).get_signature_runner("assess")(images=pixels)
    np.testing.assert_array_equal(served["box"], assessment.box)
    np.testing.assert_array_equal(lite["box"] * [4, 2, 4, 2], assessment.box)
    np.testing.assert_array_equal(lite["abstain"], assessment.decision.abstain)
    for answer in (served, lite):
        np.testing.assert_array_equal(answer["shortlist"], assessment.shortlist)


def test_one_marked_box_undoes_a_tag(tmp_path):
    for seed in range(80):
        name = ("red", "plain")[seed % 2]
        photo(tmp_path / f"tagged/{name}/{seed}.png", name, seed, tag=name == "plain")
    for seed in range(10):
        photo(tmp_path / f"new/{seed}.png", "red", 100 + seed, tag=True)
    before = (tmp_path / "tagged/red/0.png").read_bytes()
    (tmp_path / "marks.csv").write_text("file,action,box\nplain/1.png,ignore,0 0 32 16\n")
    settings, new = {**SETTINGS, "parts": 1}, sorted(tmp_path.glob("new/*"))
    misled, mended = (
        pp.fit(tmp_path / "tagged", backbone=colour_backbone(), **settings, **more)
        for more in ({}, {"corrections": tmp_path / "marks.csv"})
    )
    assert holds(misled.explain(tmp_path / "tagged/plain/1.png").parts[0].box, (8, 4))
    assert misled.assess(new).probabilities[:, 1].mean() < 0.8
    assert mended.assess(new).probabilities[:, 1].mean() > 0.9
    assert (tmp_path / "tagged/red/0.png").read_bytes() == before


def test_after_more_training_one_call_fits_the_parts_again(spots, tmp_path):
    root, centres, model = spots
    model.save(tmp_path / "model.keras", examples=True)
    model, data = pp.load(tmp_path), pp.load_dataset(root / "spots", crop=True, image_size=32)
    model.compile("adam")
    model.fit(data.train.images, data.train.labels, verbose=0)
    model.fit_reference(data.train, held_out=data.test)
    match = model.explain(root / "spots/red/60.png", coverage=0.8).parts[0].matches[0]
    assert not model.reference.fitted.outdated
    assert holds(match.box, centres[match.source])


@pytest.mark.parametrize("parts", [2, 0])
def test_out_of_fold_answers_are_at_chance_on_shuffled_labels(parts):
    """A head that had seen an example, or its twin, would know it by its own colour."""
    rng, twins = np.random.default_rng(0), np.arange(48) // 2
    colours = rng.integers(0, 256, (24, 8, 8, 3)).repeat(4, axis=1).repeat(4, axis=2)
    images, labels = np.uint8(colours[twins]), rng.permutation(24)[twins] % 2
    steps = [keras.layers.Rescaling(1 / 128, -1), keras.layers.Conv2D(64, 16, 8, activation="tanh")]
    backbone = keras.Sequential([keras.Input((32, 32, 3)), *steps])
    settings = SETTINGS | {"parts": parts, "epochs": 2 if parts else 10, "backbone": backbone}
    model = pp.fit((images, labels), groups=twins, **settings)
    assert np.mean(model.assess(images).labels == labels) > 0.9
    assert model.reference.fitted.calibration.right.mean() < 0.7
