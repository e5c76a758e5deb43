import functools
import gzip
import http.server
import os
import socket
import threading
from pathlib import Path

import numpy as np
import pytest
import tensorflow_datasets as tfds
from tensorflow_datasets.core import constants
from tensorflow_datasets.core.download import checksums
from tensorflow_datasets.image_classification import mnist

import prob_psenn_tf as pp
from prob_psenn_tf.data import download
from tests.helpers import batch


def write_idx(folder, prefixes=("train", "t10k"), compress=True, order=slice(None)):
    folder.mkdir(parents=True)
    for seed, (prefix, count) in enumerate(zip(prefixes, (200, 50), strict=True)):
        images, labels = batch(count, 47 if "emnist" in prefix else 10, (28, 28), seed)
        for kind, array in (("images", images[order]), ("labels", labels[order].astype(np.uint8))):
            content = bytes([0, 0, 8, array.ndim]) + np.array(array.shape, ">u4").tobytes()
            content += array.tobytes()
            name = f"{prefix}-{kind}-idx{array.ndim}-ubyte{'.gz' if compress else ''}"
            (folder / name).write_bytes(gzip.compress(content) if compress else content)
    return images


def test_splits_are_stratified_and_ignore_order_and_compression(tmp_path):
    write_idx(tmp_path / "a/mnist")
    write_idx(tmp_path / "b/mnist", compress=False, order=slice(None, None, -1))
    a, b = (pp.load_dataset("mnist", data_dir=tmp_path / name) for name in "ab")
    assert a.fingerprint() == b.fingerprint()
    assert (len(a.train), len(a.test), a.image_shape) == (180, 50, (28, 28, 1))
    assert list(np.bincount(a.validation.labels)) == [2] * 10
    b.test.images[0, 0, 0] ^= 1
    assert a.fingerprint() != b.fingerprint()


def test_emnist_is_turned_upright(tmp_path):
    stored = write_idx(tmp_path / "emnist", ("emnist-balanced-train", "emnist-balanced-test"))
    data = pp.load_dataset("emnist", data_dir=tmp_path)
    np.testing.assert_array_equal(data.test.images[data.test.labels == 46][0, ..., 0], stored[46].T)
    assert (data.class_names[10], data.class_names[46]) == ("A", "t")


def test_damaged_and_missing_files_are_named(tmp_path):
    write_idx(tmp_path / "kmnist")
    path = tmp_path / "kmnist/t10k-images-idx3-ubyte.gz"
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(ValueError, match=path.name):
        pp.load_dataset("kmnist", data_dir=tmp_path)
    path.unlink()
    with pytest.raises(FileNotFoundError, match=path.name):
        pp.load_dataset("kmnist", data_dir=tmp_path)


@pytest.fixture
def host_at(monkeypatch, tmp_path):
    """Points TFDS's MNIST at small archives on a loopback port."""
    write_idx(tmp_path / "files/mnist")
    monkeypatch.delenv("PROB_PSENN_DATA_DIR", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("TFDS_DATA_DIR", str(tmp_path / "tfds"))
    monkeypatch.setattr(constants, "DATA_DIR", str(tmp_path / "tfds"))
    monkeypatch.setattr(mnist, "_TRAIN_EXAMPLES", 200)
    monkeypatch.setattr(mnist, "_TEST_EXAMPLES", 50)

    def point(port):
        url = f"http://127.0.0.1:{port}/"
        files = map(tfds.core.Path, (tmp_path / "files/mnist").iterdir())
        infos = {url + path.name: checksums.compute_url_info(path) for path in files}
        monkeypatch.setattr(mnist.MNIST, "URL", url)
        monkeypatch.setattr(mnist.MNIST, "url_infos", infos)

    return point


def test_tfds_gives_the_same_splits_as_the_files(host_at, tmp_path):
    handler = functools.partial(
        http.server.SimpleHTTPRequestHandler, directory=tmp_path / "files/mnist"
    )
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        host_at(server.server_port)
        try:
            downloaded = pp.load_dataset("mnist")
        finally:
            server.shutdown()
    expected = pp.load_dataset("mnist", data_dir=tmp_path / "files").fingerprint()
    assert downloaded.fingerprint() == expected
    assert pp.load_dataset("mnist").fingerprint() == expected  # With the server gone.


def test_a_silent_host_ends_with_which_files_to_put_where(host_at, monkeypatch):
    monkeypatch.setattr(download, "PATIENCE_SECONDS", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        host_at(silent.getsockname()[1])
        with pytest.raises(
            ConnectionError, match=r"train-images-idx3-ubyte.gz.*DIR/mnist.*data_dir"
        ):
            pp.load_dataset("mnist")


def test_a_download_that_stalls_halfway_ends(host_at, monkeypatch):
    class Stalling(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Length: 1000\r\n\r\nhalf")
            self.rfile.read()  # Until the client gives up.

    monkeypatch.setattr(download, "PATIENCE_SECONDS", 0.2)
    with http.server.HTTPServer(("127.0.0.1", 0), Stalling) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        host_at(server.server_port)
        with pytest.raises(ConnectionError, match="timed out"):
            pp.load_dataset("mnist")


def test_digits_are_the_default():
    data = pp.load_dataset()
    assert (len(data.train), len(data.validation), len(data.test)) == (1294, 144, 359)
    assert data.image_shape == (28, 28, 1)


@pytest.mark.skipif(not os.environ.get("PROB_PSENN_DATA_DIR"), reason="needs the real datasets")
@pytest.mark.parametrize("name", ["mnist", "fashion_mnist", "kmnist"])
def test_a_short_run_learns_the_real_data(name):
    if not (Path(os.environ["PROB_PSENN_DATA_DIR"]) / name).is_dir():
        pytest.skip(f"needs {name}")
    data = pp.load_dataset(name)
    assert (len(data.train), len(data.validation), len(data.test)) == (54_000, 6000, 10_000)
    model = pp.ProbPSENN(*pp.autoencoders.mlp(data.image_shape), 10)
    model.compile()
    model.fit(data.train.images[:6400], data.train.labels[:6400], batch_size=128, verbose=0)
    predicted = model(data.validation.images[:1000]).numpy().argmax(axis=1)
    assert (predicted == data.validation.labels[:1000]).mean() > 0.6
