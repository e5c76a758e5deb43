import numpy as np
import pytest
from PIL import Image
from sklearn.datasets import load_sample_images

import prob_psenn_tf as pp
from prob_psenn_tf.data import duplicates


def test_copies_saved_again_or_resized_are_found_and_shifted_views_are_not(tmp_path):
    for name, photo in zip("ab", load_sample_images().images, strict=True):
        for split in ("train", "val", "test"):
            (tmp_path / split / name).mkdir(parents=True)
        for index, split in enumerate(["train"] * 4 + ["val", "test"]):
            view = photo[100:300, 200 + 12 * index : 450 + 12 * index]
            Image.fromarray(view).save(tmp_path / split / name / f"{index}.png")
    Image.open(tmp_path / "train/a/0.png").save(tmp_path / "test/a/again.jpg", quality=30)
    Image.open(tmp_path / "train/b/1.png").resize((100, 80)).save(tmp_path / "val/a/small.jpg")
    with pytest.warns(UserWarning) as warned:
        pp.load_dataset(tmp_path)
    first, second = (str(warning.message) for warning in warned)
    assert first.startswith("1 of the 3 test") and "test/a/again.jpg is train/a/0.png" in first
    assert second.startswith("1 of the 3 validation") and "small.jpg is train/b/1.png" in second


def test_the_tree_finds_what_comparing_every_pair_does():
    rng = np.random.default_rng(0)
    originals = rng.integers(20, 235, (40, 16, 16, 1))
    copies = (
        originals + rng.integers(-1, 2, originals.shape) * np.arange(40)[:, None, None, None] // 4
    )
    gaps = np.sqrt(np.square(copies - originals).mean(axis=(1, 2, 3)))
    expected = np.where(gaps <= 4, np.arange(40), 40 + np.arange(40))
    found = duplicates.groups(np.uint8(np.concatenate([originals, copies])))
    assert list(found) == [*range(40), *expected] and 5 < (gaps <= 4).sum() < 35
