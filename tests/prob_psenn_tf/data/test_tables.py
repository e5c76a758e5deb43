"""Tables of files and labels, as spreadsheets save them."""

import shutil

import numpy as np
import pytest

import prob_psenn_tf as pp
from tests.helpers import write_folder

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

ROWS = [(f"{name}{i}", name, f"{name} {i // 3}") for name in ("cat", "ü") for i in range(24)]
CLEAN = "file,label,group\n" + "".join(f"img/{f}.png,{y},{g}\n" for f, y, g in ROWS)


@pytest.fixture
def load(tmp_path):
    (tmp_path / "img").mkdir()
    for path in list(write_folder(tmp_path / "classes", ("cat", "ü"), 24).glob("*/*")):
        path.rename(tmp_path / "img" / f"{path.parent.name}{path.name}")
    shutil.rmtree(tmp_path / "classes")

    def loaded(text=CLEAN, name="labels.csv", source="labels.csv", **columns):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return pp.load_dataset(tmp_path / source, **columns)

    return loaded


def test_each_file_has_its_label_and_each_group_one_split(load):
    data, homes = load(source="."), {}
    for name, split in data.splits.items():
        for file, label, group in zip(split.ids, split.labels, split.groups, strict=True):
            assert (file[4:-4], data.class_names[label], group) in ROWS
            assert homes.setdefault(group, name) == name
    assert list(map(len, data.splits.values())) == [30, 6, 12]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        "My pets,,\n\n" + CLEAN.replace("file,label,group", "Image ID,Class,Patient_ID") + ",,\n",
        CLEAN.replace("img/", "").replace(".png", ""),
        CLEAN.replace("img/", ".\\img\\").replace("ü", "u\u0308", 1),
        CLEAN + CLEAN.splitlines()[1],
    ],
)
def test_what_a_spreadsheet_does_changes_nothing(load, text):
    assert load(text).fingerprint() == load().fingerprint()


def test_unusual_columns_are_named_and_a_pattern_finds_groups(load):
    expected = load().fingerprint()
    text = CLEAN.replace("file,label,group", "shot,kind,tile")
    columns = {"file_column": "shot", "label_column": "kind"}
    assert load(text, **columns, group_column="Tile").fingerprint() == expected
    with pytest.warns(UserWarning, match='group_column="tile"'):
        load(text, **columns)
    data = load(text, **columns, group_pattern=r"^(\D+)\d*(\d)\.")
    assert set(data.train.groups).isdisjoint(data.test.groups)
    assert "cat 1" in {
        *data.train.groups,
        *data.test.groups,
        *data.validation.groups,
    }


def test_own_splits_are_kept_and_a_group_across_them_is_named(load):
    lines = [
        f"{line},{'Test' if i % 24 < 4 else 'training'}"
        for i, line in enumerate(CLEAN.splitlines()[1:])
    ]
    with pytest.warns(UserWarning, match=r"2 group\(s\) are in both .*cat 1, ü 1"):
        data = load("\n".join(["file,label,group,split", *lines]))
    assert sorted(data.test.ids) == sorted(
        f"img/{y}{i}.png" for y in ("cat", "ü") for i in range(4)
    )


def test_a_table_for_each_split_and_rows_without_a_label(load, tmp_path):
    header, *rows = CLEAN.splitlines()
    (tmp_path / "test.csv").write_text("\n".join([header, *rows[:3], *rows[-3:]]), encoding="utf-8")
    (tmp_path / "sample_submission.csv").write_text("file,label\nimg/cat0.png,0")
    with pytest.warns(UserWarning, match=r"1 image.* without a label, left out \(img/cat3.png"):
        data = load("\n".join([header, "img/cat3.png,,x", *rows[4:-3]]), "train.csv", ".")
    assert len(data.test) == 6
    assert len(data.train) + len(data.validation) == 41


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN.replace("group", "class"), '(?s)label_column="label".*label_column="class"'),
        (CLEAN.replace("label,group", "kind,tile"), '(?s)label_column="kind".*="tile"'),
        (CLEAN.replace("img/cat3", '"img/cat3'), "stray quote .* line 5"),
        (CLEAN.replace(",cat 1", ',"cat 1', 2), "stray quote .* line 5"),
        (CLEAN.replace(",cat,", ",cat|ü,", 1), "several labels for one image"),
        (CLEAN.replace(",cat,", ",NA,", 3), 'missing_label="NA"'),
        (CLEAN.replace("img/", "x"), "none of the files(?!.*remove)"),
        (CLEAN + "a.png,cat,x\nb.png,cat,x", "2 of the 50 files.*'a.png', 'b.png'"),
        (CLEAN + "img/cat0.png,ü,x", "several labels.*cat0.png has two rows"),
        (CLEAN.replace(",cat,", ",Cat,", 1), "more than one case"),
        (CLEAN.replace("cat 0", ""), "has no group"),
        (CLEAN.replace("group", "split"), "is not train, val or test"),
    ],
)
def test_refusals_name_the_cause(load, text, cause):
    with pytest.raises(ValueError, match=cause):
        load(text)


def test_numbered_files_are_found_without_their_zeros_and_twins_are_refused(load, tmp_path):
    for index, path in enumerate(sorted(tmp_path.glob("img/*"))):
        path.rename(path.with_name(f"{index:03}.png"))
    text = "id,label\n" + "".join(f"{index},{index // 24}\n" for index in range(48))
    np.testing.assert_array_equal((train := load(text).train).labels, train.ids >= "img/024")
    shutil.copytree(tmp_path / "img", tmp_path / "more")
    with pytest.raises(ValueError, match="img/000.png or more/000.png"):
        load(text)
