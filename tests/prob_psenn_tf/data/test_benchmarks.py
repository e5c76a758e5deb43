import dataclasses
import functools
import gzip
import hashlib
import http.server
import os
import shutil
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import prob_psenn_tf as pp
from prob_psenn_tf.data.sources import download
from prob_psenn_tf.data.sources.benchmarks import BENCHMARKS
from tests.helpers import batch


def write_idx(folder, prefixes=("train", "t10k"), compress=True, order=slice(None), start=0):
    folder.mkdir(parents=True)
    for seed, (prefix, count) in enumerate(zip(prefixes, (200, 50), strict=True), start):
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
    """Puts small files in place of the benchmarks', and points at a loopback port."""
    for start, (name, benchmark) in enumerate(BENCHMARKS.items()):
        folder = tmp_path / "files" / name
        write_idx(folder, benchmark.prefixes, start=start)
        contents = {path.name: gzip.decompress(path.read_bytes()) for path in folder.iterdir()}
        if name == "emnist":
            shutil.copytree(folder, tmp_path / "gzip")
            archive = shutil.make_archive(folder / "gzip", "zip", tmp_path, "gzip")
            contents = {"gzip.zip": Path(archive).read_bytes()}
        sums = {file: hashlib.sha256(content).hexdigest() for file, content in contents.items()}
        monkeypatch.setitem(BENCHMARKS, name, dataclasses.replace(benchmark, checksums=sums))
    monkeypatch.delenv("PROB_PSENN_DATA_DIR", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("PROB_PSENN_CACHE_DIR", str(tmp_path / "cache"))
    return lambda port: monkeypatch.setenv("PROB_PSENN_MIRROR", f"http://127.0.0.1:{port}")


@pytest.fixture
def server(host_at, tmp_path):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "files")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        host_at(server.server_port)
        yield server
        server.shutdown()


def test_every_dataset_downloads_twice_at_once_and_equals_its_files(server, tmp_path):
    names = sorted([*BENCHMARKS] * 2)
    expected = [pp.load_dataset(n, data_dir=tmp_path / "files").fingerprint() for n in names]
    with ThreadPoolExecutor(len(names)) as pool:
        assert [data.fingerprint() for data in pool.map(pp.load_dataset, names)] == expected
    assert len(set(expected)) == len(BENCHMARKS)
    shutil.rmtree(tmp_path / "files")
    assert [pp.load_dataset(name).fingerprint() for name in names] == expected


def test_neither_a_failed_try_nor_a_wrong_file_in_the_cache_lasts(server, tmp_path):
    name = "t10k-labels-idx1-ubyte.gz"
    served = tmp_path / "files/kmnist" / name
    expected, whole = pp.load_dataset("kmnist", data_dir=served.parents[1]), served.read_bytes()
    served.write_bytes(whole[:-9])
    with pytest.raises(ConnectionError, match=f"{name} arrived damaged"):
        pp.load_dataset("kmnist")
    served.write_bytes(gzip.compress(gzip.decompress(whole), compresslevel=1))
    shutil.copytree(
        tmp_path / "files/mnist", tmp_path / "cache/datasets/kmnist", dirs_exist_ok=True
    )
    assert pp.load_dataset("kmnist").fingerprint() == expected.fingerprint()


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
    for file, checksum in BENCHMARKS[name].checksums.items():
        if (path := Path(os.environ["PROB_PSENN_DATA_DIR"], name, file)).exists():
            assert hashlib.sha256(gzip.decompress(path.read_bytes())).hexdigest() == checksum
    data = pp.load_dataset(name)
    assert (len(data.train), len(data.validation), len(data.test)) == (54_000, 6000, 10_000)
    model = pp.ProbPSENN(*pp.autoencoders.mlp(data.image_shape), 10)
    model.compile()
    model.fit(data.train.images[:6400], data.train.labels[:6400], batch_size=128, verbose=0)
    predicted = model(data.validation.images[:1000]).numpy().argmax(axis=1)
    assert (predicted == data.validation.labels[:1000]).mean() > 0.6
