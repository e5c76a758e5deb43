"""We replace only what we wrote, unchanged."""

import errno

import pytest

from prob_psenn_tf import files
from prob_psenn_tf.plots.canvas import stacked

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
    assert path.read_text() == "edited" and visible(tmp_path) == {path.name}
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
    assert visible(tmp_path) == {"file"} and (tmp_path / "file").read_text() == "old"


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
