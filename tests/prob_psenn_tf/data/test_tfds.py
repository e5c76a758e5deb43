"""Real builders of TensorFlow Datasets, prepared from local files and from a loopback host."""

import functools
import http.server
import json
import subprocess
import sys
import threading

import numpy as np
import pytest
import tensorflow_datasets as tfds
from PIL import Image
from tensorflow_datasets.core.utils import gcs_utils
from tensorflow_datasets.image_classification import mnist

import prob_psenn_tf as pp
from experiments.runs import store
from prob_psenn_tf.data import building, loading
from prob_psenn_tf.data.request import Columns, Request
from prob_psenn_tf.data.sources import in_memory
from prob_psenn_tf.training import presets
from tests.helpers import ROOT, call
from tests.prob_psenn_tf.data.test_benchmarks import write_idx

gcs_utils._is_gcs_disabled = True

BRIGHTNESS = {"light": 200, "dark": 20}


class Shades(tfds.core.GeneratorBasedBuilder):
    """Images of mixed sizes. One class has none, and the test split has no labels."""

    VERSION = tfds.core.Version("1.0.0")
    SIDE = 8

    def _info(self):
        features = {
            "image": tfds.features.Image(),
            "label": tfds.features.ClassLabel(names=["light", "unused", "dark"]),
            "parity": tfds.features.ClassLabel(names=["even", "odd"]),
        }
        return tfds.core.DatasetInfo(
            builder=self,
            features=tfds.features.FeaturesDict(features),
            supervised_keys=("image", "label"),
        )

    def _split_generators(self, dl_manager):
        counts = {"train": 20, "validation": 4, "test": 6, "extra": 2}
        return {split: self._generate_examples(split, count) for split, count in counts.items()}

    def _generate_examples(self, split, count):
        rng = np.random.default_rng(count)
        for index in range(count):
            name = list(BRIGHTNESS)[index % 2]
            pixels = BRIGHTNESS[name] + rng.integers(0, 40, (self.SIDE, self.SIDE + index % 3, 3))
            label = -1 if split == "test" else name
            yield index, {"image": np.uint8(pixels), "label": label, "parity": index // 2 % 2}


class LargeShades(Shades):
    SIDE = 130


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tfds")
    pp.load_dataset("tfds:shades", data_dir=folder)
    return folder


def test_a_feature_can_name_the_groups(folder):
    data = pp.load_dataset("tfds:shades", data_dir=folder, group_column="parity")
    assert set(data.train.groups) | set(data.test.groups) == {"0", "1"}
    assert set(data.train.groups).isdisjoint(data.test.groups)


def assert_labels_fit_pixels(data):
    for split in data.splits.values():
        expected = [BRIGHTNESS[data.class_names[label]] + 20 for label in split.labels]
        np.testing.assert_allclose(np.asarray(split.images).mean((1, 2, 3)), expected, atol=5)


def test_a_name_gives_the_class_names_and_the_labelled_official_splits(folder):
    data = pp.load_dataset("tfds:shades", data_dir=folder)
    assert data.class_names == ("light", "dark")
    assert_labels_fit_pixels(data)
    assert sorted(data.validation.ids) == [f"validation/{index}" for index in range(4)]
    assert {name.partition("/")[0] for name in data.test.ids} == {"train"}
    assert [entry.total for entry in data.account] == [24, 6, 2]
    other = pp.load_dataset("tfds:shades", data_dir=folder, label_column="parity")
    assert other.class_names == ("even", "odd")


def test_a_prepared_folder_gives_the_same_without_its_builder_or_tensorflow(folder):
    script = "import sys, prob_psenn_tf as pp\n"
    script += "print(*(pp.load_dataset(path).fingerprint() for path in sys.argv[1:]))\n"
    script += "assert 'tensorflow' not in sys.modules"
    command = [sys.executable, "-c", script, folder / "shades", folder / "shades/1.0.0"]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True)
    expected = pp.load_dataset("tfds:shades", data_dir=folder).fingerprint()
    assert result.stdout.split() == [expected] * 2


def test_photographs_stay_in_files_in_any_format_of_records(tmp_path):
    LargeShades(data_dir=tmp_path, file_format="array_record").download_and_prepare()
    name = str(tmp_path / "large_shades")
    assert presets.usual({"dataset": name})[0] == "photos"
    data = pp.load_dataset(name, crop=True, image_size=16)
    assert {Image.open(path).height for path in data.train.images.sources} == {130}
    assert_labels_fit_pixels(data)


@pytest.mark.filterwarnings("ignore:Left out")
def test_whatever_tfds_load_returns_is_taken(folder, monkeypatch):
    def built(data):
        return building.build(in_memory.listed(data, None, Columns()), Request())

    load = functools.partial(tfds.load, "shades", data_dir=folder, try_gcs=False)
    dicts, pairs = load(split="train"), load(split="train", as_supervised=True)
    forms = [
        dicts,
        dicts.batch(1),
        pairs,
        pairs.batch(1),
        [dicts],
        {"train": pairs},
        tfds.as_numpy(dicts),
    ]
    assert len({built(form).fingerprint() for form in forms}) == 1

    whole = load(split="train[:12]", batch_size=-1)
    assert built(whole).class_names == built({"train": whole}).class_names == ("0", "2")

    def with_info():
        return load(with_info=True)

    monkeypatch.setattr(loading, "REGISTERED", {})
    pp.register_dataset(with_info)
    expected = pp.load_dataset("tfds:shades", data_dir=folder).fingerprint()
    assert pp.load_dataset("with_info").fingerprint() == expected
    with pytest.raises(ValueError, match="has no labels"):
        built(load(split="test"))


def test_the_papers_datasets_keep_their_splits_in_a_tfds_folder(tmp_path, monkeypatch):
    write_idx(tmp_path / "idx/mnist")
    files = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "idx")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), files) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(mnist.MNIST, "URL", f"http://127.0.0.1:{server.server_port}/none/")
        monkeypatch.setattr(mnist, "_TRAIN_EXAMPLES", 200)
        monkeypatch.setattr(mnist, "_TEST_EXAMPLES", 50)
        with pytest.raises(ValueError, match=r"^Could not download.*404.*Try again later"):
            pp.load_dataset("tfds:mnist", data_dir=tmp_path / "tfds")
        monkeypatch.setattr(mnist.MNIST, "URL", f"http://127.0.0.1:{server.server_port}/mnist/")
        downloaded = pp.load_dataset("tfds:mnist", data_dir=tmp_path / "tfds")
        server.shutdown()
    expected = pp.load_dataset("mnist", data_dir=tmp_path / "idx").fingerprint()
    assert downloaded.fingerprint() == expected
    assert pp.load_dataset("mnist", data_dir=tmp_path / "tfds").fingerprint() == expected


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("svhn_croped", "Did you mean tfds:svhn_cropped"),
        ("iris", "not a dataset of images with one label"),
        ("voc", "not a dataset of images with one label"),
        ("resisc45", "needs a manual download.*downloads/manual"),
        ("emnist/nothing", "Cannot find tfds:emnist/nothing"),
    ],
)
def test_other_datasets_get_a_short_error(name, cause, tmp_path, monkeypatch):
    monkeypatch.delattr(tfds.core.DatasetBuilder, "download_and_prepare")
    with pytest.raises(ValueError, match=cause) as error:
        pp.load_dataset(f"tfds:{name}", data_dir=tmp_path)
    assert "\n" not in str(error.value)


def test_each_configuration_and_version_has_a_label_of_its_own():
    names = ["tfds:emnist/digits", "tfds:mnist:3.0.1", "tfds:mnist:3.0.0", "digits"]
    assert len(set(map(store.label, names))) == 4


@pytest.mark.slow
def test_a_run_finds_its_dataset_again_without_the_flag(folder, tmp_path):
    flags = ["--dataset=tfds:shades", f"--data_dir={folder}", "--preset=paper", "--epochs=1"]
    out, _ = call("train", *flags, "--autoencoder=mlp", f"--workdir={tmp_path}/run")
    assert "dataset_path" not in json.loads((tmp_path / "run/result.json").read_text())
    assert "6 image(s) without a label, left out" in out
    assert "Examples: 4" in call("evaluate", f"--checkpoint={tmp_path}/run")[0]
