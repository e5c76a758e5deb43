"""A model of one class: how its data are read, what it promises, and where it points."""

import csv
import re

import numpy as np
import pytest
from PIL import Image
from scipy.spatial.distance import cdist

import prob_psenn_tf as pp
from prob_psenn_tf.decisions.abstention import Threshold
from prob_psenn_tf.errors import InputError
from tests.helpers import call, write_backbone

DEFECT = (40, 16, 48, 24)


def tile(path, seed, is_defective=False):
    """64 wide and 32 high."""
    pixels = np.random.default_rng(seed).integers(0, 25, (32, 64, 3)) + np.array([180, 150, 90])
    if is_defective:
        pixels[DEFECT[1] : DEFECT[3], DEFECT[0] : DEFECT[2]] = 0, 0, 255
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.uint8(pixels)).save(path)


def flat(root, names):
    for seed, name in enumerate(names):
        tile(root / name, seed)
    return root


@pytest.mark.parametrize("pattern", ["{}.png", "good/{}.png", "train/good/IMG_{}.png"])
def test_one_class_is_read_and_said_to_be_one(tmp_path, pattern):
    root = flat(tmp_path / "good", map(pattern.format, range(12)))
    with pytest.warns(UserWarning, match="learning what is normal"):
        data = pp.load_dataset(root, crop=True)
    assert (data.class_names, data.is_one_class) == (("good",), True)


@pytest.mark.parametrize(
    ("pattern", "normal"),
    [("good/batch{1}/{0}.png", "good"), ("day{1}/{0}.png", "line"), ("train/{0}.png", "good")],
)
def test_normal_may_name_a_folder_that_holds_others(tmp_path, pattern, normal):
    root = flat(tmp_path / "line", [pattern.format(n, n % 3) for n in range(12)])
    data = pp.load_dataset(root, crop=True, normal=normal)
    assert (data.class_names, sum(map(len, data.splits.values()))) == ((normal,), 12)


def test_a_misspelt_normal_class_does_not_take_in_the_others(tmp_path):
    root = flat(tmp_path, [f"{kind}/{n}.png" for n, kind in enumerate(["good", "bad"] * 6)])
    with pytest.raises(InputError, match="Choose from bad, good"):
        pp.load_dataset(root, crop=True, normal="god")


def test_good_photos_take_their_groups_from_a_table_without_labels(tmp_path):
    root = flat(tmp_path, names := [f"{n}.png" for n in range(24)])
    rows = (f"{name},tile{n // 2}" for n, name in enumerate(names))
    (root / "about.csv").write_text("\n".join(["image,tile", *rows]))
    with pytest.raises(InputError, match='normal="good"'):
        pp.load_dataset(root / "about.csv", crop=True, label_column="none", group_column="tile")
    data = pp.load_dataset(root, crop=True, normal="good", group_column="tile")
    assert len(set(data.train.groups)) == len(data.train) / 2


@pytest.mark.parametrize(
    ("names", "other", "cause"),
    [
        ([f"{kind}.{n}.png" for kind in ("cat", "dog") for n in range(6)], None, "cat, dog"),
        ([f"{n}.png" for n in range(12)], "labels.xls", "labels.xls may hold labels"),
        ([f"{n}.png" for n in range(12)], "annotations.zip", "may hold labels"),
    ],
)
def test_what_may_be_several_classes_is_refused_until_it_is_called_normal(
    tmp_path, names, other, cause
):
    root = flat(tmp_path, names)
    if other:
        (root / other).write_bytes(b"x")
    with pytest.raises(InputError, match=cause):
        pp.load_dataset(root, crop=True)
    assert pp.load_dataset(root, crop=True, normal="fine").class_names == ("fine",)


def test_the_other_classes_are_only_ever_tested(tmp_path):
    root = flat(tmp_path, [f"{kind}/{n}.png" for kind in ("bad", "ok") for n in range(10)])
    data = pp.load_dataset(root, crop=True, normal="OK")
    assert data.class_names == ("ok", "bad")
    assert all(name.startswith("ok/") for name in (*data.train.ids, *data.validation.ids))
    assert np.bincount(data.test.labels).tolist() == [2, 10]


def test_a_threshold_by_groups_keeps_its_rate_for_new_groups_and_wastes_little():
    rng, groups, rates = np.random.default_rng(0), np.arange(240) // 6, []
    for _ in range(2000):
        scores = rng.normal(size=40)[groups] + rng.normal(0, 0.2, 240)
        new = rng.normal(0, np.hypot(1, 0.2), 200)
        rates.append(np.mean(new > Threshold.by_groups(scores, groups, 0.1).value))
    assert 0.08 < np.mean(rates) <= 0.102
    alone = rng.normal(size=99)
    assert Threshold.by_groups(alone, np.arange(99), 0.05) == Threshold.at(alone, 0.05)


@pytest.mark.slow
def test_vectors_in_any_units_keep_the_rate_and_a_broken_correlation_is_found(tmp_path):
    rng = np.random.default_rng(0)
    mixing = rng.normal(size=(3, 8)) * 10.0 ** np.arange(-4, 4)

    def rows(count):
        return rng.normal(size=(count, 3)) @ mixing + rng.normal(0, 0.05, (count, 8)) * mixing.std(
            0
        )

    model = pp.fit(rows(600), normal="good", verbose=0)
    assert 0.07 < model.decide(rows(4000), 0.1).abstain.mean() < 0.13
    shuffled = rng.permuted(rows(300), axis=0)
    with pytest.warns(UserWarning, match="unlike the training data"):
        assessment = model.assess(shuffled)
    assert assessment.decision.abstain.mean() > 0.95
    assert "It should look like" in str(model.explain(shuffled[assessment.novelty.argmax()]))

    mixture = model.mixture
    axes, points = mixture.axes.numpy(), mixture.points(np.float32(shuffled))[:, 0]
    precision = np.eye(8) - np.float64(axes) @ axes.T
    expected = cdist(points, mixture.means.numpy(), "mahalanobis", VI=precision).min(axis=1) ** 2
    np.testing.assert_allclose(model.encode(shuffled)[:, 0], expected, atol=1e-3)
    with pytest.raises(InputError, match="only its false alarms"):
        model.assess(shuffled, coverage=0.9)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
def test_from_a_flat_folder_to_a_report_a_picture_and_a_page(tmp_path):
    flat(tmp_path / "good", [f"{n}.png" for n in range(50)])
    tile(tmp_path / "good/dirty.png", 99, is_defective=True)
    (tmp_path / "masks").mkdir()
    for seed in range(100, 112):
        tile(tmp_path / f"new/{('fine', 'stain')[seed % 2]}/{seed}.png", seed, seed % 2)
        mask = Image.new("L", (64, 32))
        mask.paste(255 * (seed % 2), DEFECT)
        mask.save(tmp_path / f"masks/{seed}.png")
    flags = f"--backbone={write_backbone(tmp_path / 'backbone')}", "--image_size=32"

    def verb(*arguments):
        return call(*arguments, cwd=tmp_path)[0]

    assert "False alarms, at a promised 5%" in verb(
        "train", "--dataset=good", *flags, "--workdir=run"
    )
    report = verb(
        "evaluate",
        "--checkpoint=run",
        "--dataset=new",
        "--normal=fine",
        "--regions=masks",
        "--abstain_rate=0.1",
    )
    assert re.search(r"stain +6 +100.0 \(.*\) +100.0 \(.*\) +100", report)

    (row,) = csv.DictReader(
        verb("predict", "--checkpoint=run", "--abstain_rate=0.1", "new/stain/101.png").splitlines()
    )
    assert (row["label"], row["decision"], row["reason"]) == ("", "abstain", "strange in one place")
    e = pp.load(tmp_path / "run").explain(tmp_path / "new/stain/101.png", 0.1)
    assert " ".join(map(str, e.box)) == row["box"]
    assert e.box[0] < 44 < e.box[2]
    assert e.box[1] < 20 < e.box[3]
    assert len({match.source for match in e.matches}) == 3
    e.plot().savefig(tmp_path / "picture.png")

    verb("review", "--checkpoint=run")
    rows = list(csv.DictReader((tmp_path / "review.csv").read_text().splitlines()))
    assert max(rows, key=lambda row: float(row["novelty"]))["file"] == "dirty.png"
