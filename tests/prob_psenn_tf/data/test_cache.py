import sqlite3
import zlib

import numpy as np
import pytest

from prob_psenn_tf.data import cache


def lengths(paths):
    return [np.float32([len(path.read_text())]) for path in paths]


def computed(paths, compute):
    with cache.opened("length") as kept:
        return kept(paths, compute, 1)


def test_a_damaged_row_is_computed_again(tmp_path, monkeypatch):
    monkeypatch.setenv("PROB_PSENN_CACHE_DIR", str(tmp_path))
    (path := tmp_path / "file").write_text("abc")
    computed([path], lengths)
    with sqlite3.connect(next(tmp_path.glob("*.sqlite"))) as database:
        (npy,) = database.execute("SELECT npy FROM arrays").fetchone()
        database.execute(
            "UPDATE arrays SET npy = ?",
            [zlib.compress(zlib.decompress(npy)[:-4] + np.float32(7).tobytes())],
        )
    assert computed([path], lengths) == [3]
    assert computed([path], None) == [3]


def test_a_cache_that_cannot_be_made_names_the_way_out(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("PROB_PSENN_CACHE_DIR", str(tmp_path / "file/cache"))
    with pytest.raises(OSError, match="^Cannot make the cache.*PROB_PSENN_CACHE_DIR"):
        computed([], lengths)
