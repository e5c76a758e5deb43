import collections

import numpy as np
import pytest
from PIL import Image, ImageOps
from scipy import ndimage
from sklearn.datasets import load_sample_images

import prob_psenn_tf as pp
from prob_psenn_tf.data.splits import copies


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
    assert first.startswith("1 of the 3 test")
    assert "test/a/again.jpg is train/a/0.png" in first
    assert second.startswith("1 of the 3 validation")
    assert "small.jpg is train/b/1.png" in second


def test_mirrored_turned_and_brightened_copies_stay_in_one_split(tmp_path):
    changes = [
        ImageOps.mirror,
        lambda x: x.rotate(90),
        lambda x: x.point(lambda v: 255 * (v / 255) ** 0.7),
    ]
    for name, photo in zip("ab", load_sample_images().images, strict=True):
        (tmp_path / name).mkdir()
        for index in range(10):
            view = Image.fromarray(photo[130:280, 130 + 30 * index : 280 + 30 * index])
            for number, change in enumerate([lambda x: x, *changes]):
                change(view).save(tmp_path / name / f"{index}_{number}.jpg")
    for split in pp.load_dataset(tmp_path).splits.values():
        originals = [name.partition("_")[0] for name in split.ids]
        assert set(collections.Counter(originals).values()) == {4}
        assert len(set(split.groups)) == len(set(originals))


def test_the_trees_find_every_planted_copy_among_many_and_compare_few_pairs(monkeypatch):
    rng = np.random.default_rng(0)
    scenes = ndimage.gaussian_filter(rng.normal(size=(1500, 32, 32, 1)), (0, 1, 1, 0))
    originals = np.uint8(np.clip(128 + 150 * scenes, 0, 255))
    planted = np.uint8(
        np.rot90(originals[:500], 1, (1, 2)) * 0.8 + rng.normal(20, 1, (500, 32, 32, 1))
    )
    assert list(copies.groups(np.concatenate([originals, planted]))) == [
        *range(1500),
        *range(500),
    ]

    compared, check = [], copies._are_copies
    monkeypatch.setattr(copies, "_are_copies", lambda a, b: compared.append(len(a)) or check(a, b))
    frames = np.uint8(0.8 * originals[0] + rng.normal(20, 2, (1000, 32, 32, 1)))
    assert not copies.groups(frames).any()
    assert sum(compared) <= 12 * len(frames)
