"""We replace only what we wrote, unchanged."""

import errno
import stat
import subprocess
import sys

import pytest

from prob_psenn_tf import files
from prob_psenn_tf.plots.canvas import stacked
from prob_psenn_tf.serving import suffixes
from tests.helpers import ROOT

LOST = pytest.raises(ValueError, match="would be lost")


def visible(folder):
    return {path.name for path in folder.iterdir()} - {files.LEDGER}


def test_a_file_is_replaced_until_someone_edits_it(tmp_path):
    path = tmp_path / ("n" * 255)
    for text in ("first", "second"):
        files.write_text(path, text)
        assert path.read_text() == text
    path.write_text("edited")
    with LOST:
        files.write_text(path, "third")
    assert path.read_text() == "edited"
    assert visible(tmp_path) == {path.name}
    files.write_text(path, "edited")  # Nothing is lost where nothing changes.


def test_a_copy_under_another_name_is_the_users(tmp_path):
    files.write_text(tmp_path / "ours", "text")
    (tmp_path / "kept").write_text("text")
    with LOST:
        files.check(tmp_path / "kept")


def test_a_folder_is_replaced_until_it_holds_anything_else(tmp_path):
    def write(name):
        with files.replacing(tmp_path / "site") as new:
            (new / "assets").mkdir(parents=True)
            (new / "assets" / name).write_text(name)

    (tmp_path / "site").mkdir()
    write("a"), write("b")
    assert visible(tmp_path / "site/assets") == {"b"}
    (tmp_path / "site/assets/logo.svg").write_text("mine")
    with LOST:
        write("c")
    assert visible(tmp_path / "site/assets") == {"b", "logo.svg"}


def test_a_full_disk_is_named_and_leaves_the_old_file(tmp_path):
    files.write_text(tmp_path / "file", "old")
    named = pytest.raises(OSError, match="^Cannot write .*file: No space")
    with named, files.replacing(tmp_path / "file") as new:
        new.write_text("ne")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert visible(tmp_path) == {"file"}
    assert (tmp_path / "file").read_text() == "old"


@pytest.mark.parametrize("name", ["model.keras", "served", "picture.png"])
def test_python_spares_a_strangers_file(name, trained, tmp_path):
    write = {
        "model.keras": trained.save,
        "served": lambda path: trained.export(path, verbose=False),
        "picture.png": stacked(lambda canvas: canvas.heading("A picture")).savefig,
    }[name]
    (tmp_path / name).write_text("mine")
    with LOST:
        write(tmp_path / name)
    assert (tmp_path / name).read_text() == "mine"


def test_a_linked_class_folder_is_inside_the_dataset(tmp_path):
    (tmp_path / "elsewhere").mkdir(), (tmp_path / "data").mkdir()
    (tmp_path / "data/cat").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "alias").symlink_to(tmp_path / "data")
    for output in ("data/cat/x.png", "alias/x.png"):
        with pytest.raises(ValueError, match="lies in"):
            files.check_outside(tmp_path / output, tmp_path / "data", "output")
    files.check_outside(tmp_path / "data2", tmp_path / "data", "output")


def test_a_private_file_or_folder_stays_private(tmp_path):
    for mode, name in ((0o600, "file"), (0o700, "folder/file")):
        place = tmp_path / name.partition("/")[0]
        for text in ("first", "second"):
            with files.replacing(place) as new:
                (new.parent / name).parent.mkdir(exist_ok=True)
                (new.parent / name).write_text(text)
            kept = stat.S_IMODE(place.stat().st_mode)
            place.chmod(mode)
        assert kept == mode


def test_what_a_killed_writer_left_goes_and_a_living_ones_stays(tmp_path):
    script = (
        "import os, sys; from prob_psenn_tf import files\n"
        "with files.replacing(sys.argv[1]) as new: new.write_text('half'); os._exit(1)"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path / "killed"], cwd=ROOT)
    assert len(list(tmp_path.glob(".*/killed"))) == 1
    with files.replacing(tmp_path / "slow") as new:
        new.write_text("slow")
        files.write_text(tmp_path / "quick", "quick")
    assert visible(tmp_path) == {"slow", "quick"}


@pytest.mark.slow
def test_the_suffix_picks_an_exports_format(trained, tmp_path):
    trained.export(tmp_path / "m.TFLite", verbose=False)
    assert (tmp_path / "m.TFLite").read_bytes()[4:8] == b"TFL3"
    for name in ("m.h5", "m.keras"):
        with pytest.raises(ValueError, match="no export to a"):
            trained.export(tmp_path / name)
    with pytest.raises(ValueError, match="End its name in .keras"):
        trained.save(tmp_path / "m.h5")
    assert visible(tmp_path) == {"m.TFLite"}
    assert {suffixes.format_of(name) for name in ("m", "m.v2", "1.0", "m.new/")} == {
        "tf_saved_model"
    }
