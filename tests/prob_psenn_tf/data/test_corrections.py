import numpy as np
import pytest

from prob_psenn_tf.data import Dataset, Split
from prob_psenn_tf.data.corrections import corrected

CLEAN = "file,split,action,label\n'=a/ü.png,train,relabel,007\nb/1.png,test,drop,\n"


def split(*ids):
    return Split(np.zeros((len(ids), 1, 1, 1), np.uint8), np.arange(len(ids)) % 2, np.array(ids))


DATA = Dataset(split("=a/ü.png", "b/0.png", "5"), split("5"), split("x", "b/1.png"), ("=a", "007"))


def apply(text, tmp_path, encoding="utf-8"):
    (tmp_path / "marks.csv").write_text(text, encoding)
    return corrected(DATA, tmp_path / "marks.csv")


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("007", "7").replace("'", "").replace("/", "\\"),
        "My marks,,,\n\n"
        + CLEAN.replace("file,split,action", "File,Split,Action").replace("drop", "Drop")
        + ",,,\n",
        'label,action,note,file\n007,relabel,"odd, I think",=a/u\u0308.png\n,drop,,b/1.png',
    ],
)
def test_what_a_spreadsheet_does_changes_nothing(text, tmp_path):
    data = apply(text, tmp_path)
    assert list(data.train.labels) == [1, 1, 0]
    assert list(data.test.ids) == ["x"]
    assert list(DATA.train.labels) == [0, 1, 0]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("gone.png,test,drop,", "no 'gone.png'"),
        ("X,test,drop,", "no 'X'"),
        ("05,train,drop,", "no '05'"),
        ("x,test,relabel,cow", "no class 'cow'"),
        ("x,test,delete,", "relabel, keep, drop, ignore or region"),
        ("5,,drop,", "several images"),
    ],
)
def test_a_row_without_a_match_is_named(row, cause, tmp_path):
    with pytest.warns(UserWarning, match=f"line 4 .*{cause}"):
        assert len(apply(CLEAN + row, tmp_path).corrections) == 2


def test_the_split_tells_equal_ids_apart(tmp_path):
    data = apply("file,split,action,label\n5,validation,relabel,007", tmp_path)
    assert list(data.validation.labels) == [1]
    assert list(data.train.labels) == [0, 1, 0]


@pytest.mark.parametrize(
    ("text", "encoding", "cause"),
    [
        (CLEAN + "b/1.png,test,relabel,=a", "utf-8", "Lines 3 and 4"),
        (CLEAN + "5,train,drop,", "utf-8", "class '=a' no training image"),
        ("file,label\nx,007", "utf-8", "no header"),
        (CLEAN, "cp1252", "CSV UTF-8"),
    ],
)
def test_refusals(text, encoding, cause, tmp_path):
    with pytest.raises(ValueError, match=cause):
        apply(text, tmp_path, encoding)


@pytest.mark.parametrize(
    ("ids", "written"), [(["007", "008", "009"], "7"), (["/d/a/1", "/d/b/1", "/d/a/2"], "a/1")]
)
def test_an_id_is_known_as_a_spreadsheet_or_the_page_writes_it(ids, written, tmp_path):
    (tmp_path / "marks.csv").write_text(f"file,action\n{written},drop")
    data = Dataset(split(*ids), split(), split(), ("a", "b"))
    assert list(corrected(data, tmp_path / "marks.csv").train.ids) == ids[1:]
