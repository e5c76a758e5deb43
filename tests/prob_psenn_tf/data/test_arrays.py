import numpy as np
import pytest

import prob_psenn_tf as pp
from prob_psenn_tf.data.images import decode
from tests.helpers import batch

X, Y = batch(30)


@pytest.fixture
def load(tmp_path):
    def saved(x=X, y=Y, keys=("x_train", "y_train"), **more):
        np.savez(tmp_path / "data.npz", **dict(zip(keys, (x, y), strict=True)), **more)
        return pp.load_dataset(tmp_path / "data.npz")

    return saved


@pytest.mark.parametrize(
    "variant",
    [
        {"x": X[..., 0]},
        {"x": X / 255},
        {"x": X.astype(np.float32)},
        {"x": X.astype(np.int64)},
        {"x": X.astype(np.uint16) * 257},
        {"x": X.repeat(3, axis=-1)},
        {"x": X[::-1], "y": Y[::-1]},
        {"y": Y[:, None]},
        {"y": np.eye(3)[Y]},
        {"y": Y.astype(float)},
        {"y": Y.astype(str)},
        {"y": Y * 2 + 1, "class_names": ["0", "1", "2"]},
        {"keys": ("train_images", "train_labels")},
        {"keys": ("X_train", "Y_train")},
    ],
)
def test_ordinary_variants_give_the_same_dataset(load, variant):
    assert load(**variant).fingerprint() == load().fingerprint()


def test_medmnists_splits_and_label_values_are_kept(load):
    (x_val, y_val), (x_test, y_test) = batch(4, seed=1), batch(5, seed=2)
    more = {"val_images": x_val, "val_labels": y_val + 1}
    more |= {"test_images": x_test, "test_labels": y_test + 1}
    data = load(y=Y + 1, keys=("train_images", "train_labels"), **more)
    assert (len(data.train), len(data.validation), data.class_names) == (30, 4, ("1", "2", "3"))
    assert sorted(data.test.labels) == sorted(y_test)


@pytest.mark.parametrize(
    ("variant", "message"),
    [
        ({"x": np.where(X.max() == X, np.nan, X)}, "NaN"),
        ({"x": X / 127.5 - 1}, "from -1 to 1"),
        ({"x": X.reshape(30, 1, 8, 8)}, r"x_train has shape \(30, 1, 8, 8\)"),
        ({"y": Y[:-1]}, "30 images"),
        ({"y": np.ones((30, 3))}, "not one-hot"),
        ({"y": Y.astype(object)}, "plain arrays"),
        ({"keys": ("images", "labels")}, "neither x_train"),
        ({"x_test": X, "y_test": Y + 1}, "class 3 has test images"),
    ],
)
def test_errors_name_the_file_and_the_cause(load, variant, message):
    with pytest.raises(ValueError, match=rf"data\.npz.*{message}"):
        load(**variant)


def test_other_and_oversized_files_are_refused(load, tmp_path, monkeypatch):
    (tmp_path / "text.npz").write_text("no arrays")
    with pytest.raises(ValueError, match="not a whole .npz"):
        pp.load_dataset(tmp_path / "text.npz")
    monkeypatch.setattr(decode, "MAX_DATASET_BYTES", 1000)
    with pytest.raises(ValueError, match="unpacks to"):
        load()
