"""Data as people have them in Python, and the preset that they get."""

import keras
import numpy as np
import pandas as pd
import pytest
import tensorflow as tf
from PIL import Image

import prob_psenn_tf as pp
from prob_psenn_tf.data import building
from prob_psenn_tf.data.request import Columns, Request
from prob_psenn_tf.data.sources import in_memory
from prob_psenn_tf.training import presets
from tests.helpers import write_folder

NAMES = ("0", "90", "180")


@pytest.fixture(scope="module")
def frame(tmp_path_factory):
    paths = sorted(write_folder(tmp_path_factory.mktemp("pets"), NAMES, 12, (8, 8, 1)).glob("*/*"))
    frame = pd.DataFrame({"path": list(map(str, paths)), "label": [p.parent.name for p in paths]})
    return frame.set_axis(range(100, 136))


def built(data, groups=None):
    return building.build(in_memory.listed(data, groups, Columns()), Request())


def test_every_form_gives_the_same_dataset(frame):
    pictures = list(map(Image.open, frame.path))
    x, y = np.array(pictures), frame.label.to_numpy(int)
    forms = [
        (frame.path, frame.label),
        (frame.path.tolist(), frame.label.astype("category")),
        (frame.path.to_numpy(str), y),
        (pictures, frame.label.tolist()),
        (x, y),
        tf.data.Dataset.from_tensor_slices((np.float32(x), y)).batch(5),
        frame,
    ]
    root = frame.path.iloc[0].rsplit("/", 2)[0]
    forms += [keras.utils.image_dataset_from_directory(root, image_size=(8, 8), verbose=False)]
    assert {built(form).fingerprint() for form in forms} == {pp.load_dataset(root).fingerprint()}


def test_images_may_differ_in_size_and_groups_stay_whole(frame):
    pictures = [Image.open(path).resize((8 + i % 3, 8)) for i, path in enumerate(frame.path)]
    data = built((pictures, frame.label), pd.Series(np.arange(36) // 2))
    assert sum(len(set(split.groups)) for split in data.splits.values()) == 18


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (3, "Cannot train on a int.*DataFrame"),
        (["a.png", "b.png"], "Cannot train on a list"),
        (tf.data.Dataset.from_tensor_slices([[1.0]]), "pairs, or of dicts"),
        ((["a.png", "b.png"], ["cat", None]), "labels are missing"),
    ],
)
def test_anything_else_is_told_what_is_taken(data, cause):
    with pytest.raises(ValueError, match=cause):
        pp.fit(data)


def test_assess_takes_them_too_and_keras_own_folders_keep_their_classes(frame):
    root = frame.path.iloc[0].rsplit("/", 2)[0]
    encoder = keras.Sequential([keras.Input((8, 8, 1)), keras.layers.GlobalAveragePooling2D()])
    model = pp.ProbPSENN(encoder, pp.autoencoders.mlp((8, 8, 1), 1)[1], 3, class_names=NAMES)
    model.prototypes.assign(np.array([[-0.76], [-0.02], [0.72]]), np.full((3, 1, 1), 1e-4))
    folders = keras.utils.image_dataset_from_directory(
        root, color_mode="grayscale", image_size=(8, 8), verbose=False
    )
    model.fit_reference(folders)
    assert max(model.reference.fitted.distances.values) < 0.01
    model.compile()
    assert model.evaluate(folders, return_dict=True, verbose=0)["accuracy"] == 1
    for form in (frame, frame.path, frame.path.to_numpy(str)):
        assert list(np.take(NAMES, model.assess(form).labels)) == list(frame.label)
    with pytest.raises(ValueError, match="Cannot use a set.*pandas column"):
        model.assess({"a.png"})


@pytest.mark.parametrize(
    ("shape", "settings", "preset"),
    [
        ((130, 20, 3), {}, "photos"),
        ((20, 200, 1), {"image_size": 448}, "photos"),
        ((130, 20, 3), {"image_size": 64}, "recommended"),
        ((130, 20, 3), {"ink": True}, "recommended"),
        ((64, 64, 3), {}, "recommended"),
    ],
)
def test_large_images_get_the_photos_preset(shape, settings, preset, tmp_path):
    dataset = str(write_folder(tmp_path, count=3, shape=shape))
    assert presets.usual({"dataset": dataset, **settings})[0] == preset


@pytest.mark.slow
def test_a_column_in_small_units_counts_and_a_long_query_is_set_aside():
    rng, y = np.random.default_rng(0), np.arange(300) % 3
    x = np.column_stack([1e-5 * (y + rng.normal(0, 0.1, 300)), 1e3 * rng.normal(size=(300, 4))])
    model = pp.fit((pd.DataFrame(x), y), epochs=5, verbose=0)
    assert (model.assess(x).labels == y).mean() > 0.9
    assert model.decide(15 * x[y > 0], 0.1).abstain.all()
