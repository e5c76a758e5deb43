import os
import sqlite3
import stat
import tempfile

import numpy as np
import pytest
from PIL import Image

import prob_psenn_tf as pp
from prob_psenn_tf.data.storage import cache, spool
from tests.helpers import write_folder


@pytest.fixture(autouse=True)
def _empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("PROB_PSENN_CACHE_DIR", str(tmp_path / "cache"))


def lengths(paths):
    return [np.float32([len(path.read_text())]) for path in paths]


def computed(paths, compute):
    with cache.opened("length") as kept:
        return kept.arrays(paths, compute, 1)


def test_a_damaged_entry_is_computed_again(tmp_path):
    (path := tmp_path / "file").write_text("abc")
    computed([path], lengths)
    with cache.opened() as kept:
        (key,) = kept.entries
        kept.entries[key] = kept.entries[key][:-1] + b"?"
    assert computed([path], lengths) == [3]
    assert computed([path], None) == [3]


def test_a_cache_that_cannot_be_made_names_the_way_out(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("PROB_PSENN_CACHE_DIR", str(tmp_path / "file/cache"))
    with pytest.raises(OSError, match="^Cannot make the cache.*PROB_PSENN_CACHE_DIR"):
        computed([], lengths)


def test_a_file_that_is_edited_while_it_is_read_is_not_kept(tmp_path):
    (path := tmp_path / "file").write_text("abc")

    def edited_meanwhile(paths):
        path.write_text("longer")
        return lengths(paths)

    computed([path], edited_meanwhile)
    path.write_text("abc")
    assert computed([path], lengths) == [3]


def test_a_photo_that_is_edited_after_loading_is_read_again(tmp_path):
    images = pp.load_dataset(write_folder(tmp_path / "pets"), crop=True).train.images
    Image.new("RGB", (12, 12), (1, 2, 3)).save(images.sources[0])
    assert (images[0] == (1, 2, 3)).all()


def test_only_its_owner_can_read_it_and_the_readable_one_of_old_goes(tmp_path):
    (tmp_path / "cache").mkdir()
    with sqlite3.connect(tmp_path / "cache/v2.sqlite") as database:
        database.execute("CREATE TABLE IF NOT EXISTS arrays (key BLOB PRIMARY KEY, npy, seal)")
    (tmp_path / "cache/v1.sqlite").write_text("Somebody else's.")
    computed([], lengths)
    features, strangers = sorted((tmp_path / "cache").iterdir())
    assert stat.S_IMODE(features.stat().st_mode) == 0o700
    assert strangers.name == "v1.sqlite"


def test_it_stays_within_its_limit_and_keeps_what_is_used(tmp_path, monkeypatch):
    monkeypatch.setenv("PROB_PSENN_CACHE_GB", "0.002")
    paths = [tmp_path / str(index) for index in range(60)]
    for path in paths:
        path.write_text(path.name)
        computed([paths[0], path], lambda _: [np.frombuffer(os.urandom(10**5), np.uint8)])
    assert (
        sum(path.stat().st_size for path in tmp_path.glob("cache/**/*") if path.is_file()) < 2.2e6
    )
    assert computed([paths[0], paths[-1]], None)[0].shape == (10**5,)


def test_a_full_temporary_folder_is_named(monkeypatch):
    monkeypatch.setattr(spool, "_IN_MEMORY", 0)
    kept = spool.Spool()
    named = pytest.raises(OSError, match=f"{tempfile.gettempdir()}: No space.*TMPDIR")
    with open("/dev/full", "wb", buffering=0) as kept.file, named:
        kept.put(np.zeros(3))
