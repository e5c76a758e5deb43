"""Tables, folders and masks are known by what they hold, and every guess can be overruled."""

import io
import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from PIL import Image
from pyarrow import parquet

import prob_psenn_tf as pp
from experiments.shell import splits
from prob_psenn_tf.data import loading
from prob_psenn_tf.data.request import Columns, Request
from prob_psenn_tf.data.sources import in_memory
from tests.helpers import write_folder

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

KINDS = ["box", "cross", "ring"] * 4
STEMS = [f"s{index}" for index in range(12)]
TRUTH = dict(zip(STEMS, KINDS, strict=True))
TABLE = pd.DataFrame({"shot": STEMS, "kind": KINDS})


def write(root, names, is_mask=False):
    for seed, name in enumerate(names):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        pixels = np.random.default_rng(seed).integers(40, 200, (16, 16, 3))
        Image.fromarray(np.uint8(np.tri(16) if is_mask else pixels)).save(root / name)


def listed(path, known=(), **columns):
    return loading.listed(path, "it", Request(columns=Columns(**columns), known_classes=known))


def by_stem(found, values=None):
    values = np.take(found.class_names, found.labels) if values is None else values
    stems = (name.rpartition("/")[2].partition(".")[0] for name in found.ids.tolist())
    return dict(zip(stems, values.tolist(), strict=True))


@pytest.fixture
def flat(tmp_path):
    write(tmp_path, [f"img/{stem}.png" for stem in STEMS])
    return tmp_path


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("t.csv", lambda path: TABLE.to_csv(path)),
        ("t.txt", lambda path: TABLE.to_csv(path, sep=" ", header=False, index=False)),
        ("t.jsonl", lambda path: TABLE.to_json(path, orient="records", lines=True)),
        ("t.parquet", lambda path: TABLE.set_index("shot").to_parquet(path)),
        ("t.xlsx", lambda path: TABLE.to_excel(path, index=False, startrow=2, startcol=1)),
        ("t.csv", lambda path: pd.get_dummies(TABLE, "", "", columns=["kind"]).to_csv(path)),
        ("t.csv", lambda path: TABLE.assign(shot="/old/img/" + TABLE.shot + ".jpg").to_csv(path)),
    ],
)
def test_every_form_of_a_table_gives_the_same_labels(flat, name, save):
    save(flat / name)
    assert by_stem(listed(flat)) == by_stem(listed(flat / name)) == TRUTH


def test_a_frame_takes_the_path_of_a_file(flat, monkeypatch):
    monkeypatch.chdir(flat)
    frame = pd.DataFrame({"image": STEMS, "kind": [None, *KINDS[1:]]})
    with pytest.warns(UserWarning, match="1 row.* without a label"):
        assert by_stem(in_memory.listed(frame, None, Columns())) == dict(list(TRUTH.items())[1:])


def test_two_readings_are_refused_until_a_setting_or_a_models_classes_choose(tmp_path):
    write(tmp_path, [f"part {'AB'[i % 2]}/{stem}.png" for i, stem in enumerate(STEMS)])
    TABLE.to_csv(tmp_path / "t.csv", index=False)
    with pytest.raises(ValueError, match='(?s)class_level=1.*part A.*label_column="kind".*box'):
        listed(tmp_path)
    assert by_stem(listed(tmp_path, label_column="kind")) == TRUTH
    assert by_stem(listed(tmp_path, known=("ring", "box", "cross"))) == TRUTH
    for setting in ({"class_level": 1}, {"label_table": "none"}, {"label_column": "none"}):
        assert listed(tmp_path, **setting).class_names == ("part A", "part B")


def test_a_table_that_names_the_images_but_cannot_be_read_is_not_skipped(tmp_path):
    write(tmp_path, [f"part {'AB'[i % 2]}/{stem}.png" for i, stem in enumerate(STEMS)])
    TABLE.to_csv(tmp_path / "t.csv", encoding="utf-16")
    with pytest.raises(ValueError, match='CSV UTF-8.*label_table="none"'):
        listed(tmp_path)


def test_tables_without_labels_add_their_groups_and_splits_to_class_folders(tmp_path):
    write(tmp_path, [f"{kind}/{stem}.png" for stem, kind in TRUTH.items()])
    pd.DataFrame({"pic": STEMS, "patient": np.arange(12) // 2}).to_csv(tmp_path / "who.csv")
    (tmp_path / "train.txt").write_text("\n".join(STEMS[:8]))
    (tmp_path / "test.txt").write_text("\n".join(STEMS[8:]))
    found = listed(tmp_path)
    assert by_stem(found) == TRUTH
    assert by_stem(found, found.groups) == {stem: str(i // 2) for i, stem in enumerate(STEMS)}
    assert {s for s, home in by_stem(found, found.splits).items() if home == "test"} == {*STEMS[8:]}
    assert listed(tmp_path, group_column="none").groups is None


@pytest.mark.parametrize(
    ("title", "cells", "last"),
    [
        ("Usage", ["Training", "PublicTest"], "test"),
        ("is_valid", [False, True], "validation"),
        ("is_training_image", [1, 0], "test"),
        ("dataset", ["vienna", "perth"], "train"),
    ],
)
def test_a_split_column_is_known_by_its_cells(flat, title, cells, last):
    table = TABLE.rename(columns={"kind": "label"}).assign(**{title: np.repeat(cells, [9, 3])})
    table.to_csv(flat / "t.csv", index=False)
    assert listed(flat).splits.tolist() == ["train"] * 9 + [last] * 3
    assert set(listed(flat, split_column="none").splits) == {"train"}


def test_a_table_in_each_split_means_the_files_beside_it(tmp_path):
    for split, kinds in (("train", KINDS), ("test", KINDS[::-1])):
        write(tmp_path, [f"{split}/{stem}.png" for stem in STEMS])
        TABLE.assign(kind=kinds).to_csv(tmp_path / split / "t.csv", index=False)
    found = listed(tmp_path)
    rows = zip(found.ids, np.take(found.class_names, found.labels), found.splits, strict=True)
    assert {("train/s0.png", "box", "train"), ("test/s0.png", "ring", "test")} < set(rows)


def test_hugging_faces_images_and_class_names(flat):
    def cell(stem):
        return {"bytes": (flat / f"img/{stem}.png").read_bytes(), "path": f"{stem}.png"}

    table = pa.table({"image": list(map(cell, STEMS)), "label": [2, 0, 1] * 4})
    info = {"info": {"features": {"label": {"names": ["cross", "ring", "box"]}}}}
    (flat / "hub").mkdir()
    table = table.replace_schema_metadata({"huggingface": json.dumps(info)})
    parquet.write_table(table, flat / "hub/train-00000.parquet")
    assert by_stem(listed(flat / "hub")) == TRUTH
    test = pp.load_dataset(flat / "hub").test
    stem = test.ids[0].rpartition("/")[2].removesuffix(".png")
    np.testing.assert_array_equal(test.images[0], Image.open(io.BytesIO(cell(stem)["bytes"])))


@pytest.mark.parametrize(
    ("image", "mask"),
    [
        ("{k}/{s}.jpg", "{k}/{s}.png"),
        ("{k}/{s}.png", "{k}/{s}_outline.png"),
        ("{k}/scan_{s}.png", "{k}/roi_{s}.png"),
        ("{k}/images/{s}.png", "{k}/masks/{s}.png"),
        ("photos/{k}/{s}.png", "ground_truth/{k}/{s}.png"),
    ],
)
def test_each_image_keeps_its_masks(image, mask, tmp_path):
    pairs = {image.format(k=k, s=s): (mask.format(k=k, s=s),) for s, k in TRUTH.items()}
    write(tmp_path, pairs)
    write(tmp_path, [own for (own,) in pairs.values()], is_mask=True)
    data = pp.load_dataset(tmp_path)
    assert (data.class_names, data.masks) == (("box", "cross", "ring"), pairs)


def test_drawings_named_as_photos_may_be_masks_or_a_class(tmp_path):
    write(tmp_path, [f"{kind}/{stem}.png" for stem, kind in TRUTH.items()])
    write(tmp_path, [f"sketch/{stem}.png" for stem in STEMS], is_mask=True)
    with pytest.raises(ValueError, match=r'mask_pattern="\^sketch/"'):
        listed(tmp_path)
    assert listed(tmp_path, mask_pattern="^sketch/").masks["box/s0.png"] == ("sketch/s0.png",)
    assert "sketch" in listed(tmp_path, mask_pattern="none").class_names


def test_train_names_what_became_of_every_file(tmp_path):
    write_folder(tmp_path)
    for name in ("a.zip", "b.xls", "cat/.hidden"):
        (tmp_path / name).touch()
    (tmp_path / "dog/IM0001").write_bytes(bytes(128) + b"DICM")
    data = pp.load_dataset(tmp_path)
    lines = splits.describe(data, data.test.take(slice(0))).splitlines()[1:6]
    kinds = ["16 image(s),", "1 archive(s),", "1 workbook(s),", "1 DICOM", "1 hidden"]
    assert [" ".join(line.split()[:2]) for line in lines] == kinds


def test_one_rule_for_the_labels_of_files_frames_and_lists(flat):
    paths = [str(flat / f"img/{stem}.png") for stem in STEMS]
    frame = pd.DataFrame({"file": paths, "label": ["1", "1.0", "None", "NA"] * 3})
    frame.to_csv(flat / "t.csv", index=False)
    readers = [
        lambda **settings: listed(flat, **settings),
        lambda **settings: in_memory.listed(frame, None, Columns(**settings)),
        lambda **settings: in_memory.listed((paths, list(frame.label)), None, Columns(**settings)),
    ]
    for read in readers:
        with pytest.raises(ValueError, match="labels are NA"):
            read()
        assert read(missing_label="none").class_names == ("1", "NA", "None")
        assert by_stem(read(missing_label="NA"))["s2"] == "None"
        assert np.bincount(read(missing_label="NA").labels).tolist() == [6, 3]


VECTORS = pd.DataFrame({"mass": np.arange(12) + 0.5, "hue": np.arange(12) % 5 / 8})


def test_a_table_of_vectors_leaves_out_its_ids_and_follows_a_models_columns(tmp_path):
    frame = VECTORS.assign(kind=KINDS, Id=range(100, 112))
    frame.to_csv(tmp_path / "t.csv")
    for found in (listed(tmp_path / "t.csv"), in_memory.listed(frame, None, Columns())):
        np.testing.assert_array_equal(found.items, VECTORS)
        assert by_stem(found) == dict(zip(map(str, range(100, 112)), KINDS, strict=True))
    found = loading.listed(tmp_path / "t.csv", "it", Request(vector_columns=("hue", "mass")))
    np.testing.assert_array_equal(found.items, VECTORS[["hue", "mass"]])


def test_dates_count_in_seconds():
    days = pd.date_range("1970-01-02", periods=12, tz="UTC").tz_convert("Asia/Tokyo")
    found = in_memory.listed((VECTORS.assign(day=days), KINDS), None, Columns())
    np.testing.assert_array_equal(found.items[:, 2], 86400 * np.arange(1, 13))


@pytest.mark.parametrize(
    ("data", "groups", "cause"),
    [
        ((VECTORS.assign(town="Perth"), KINDS), None, "'town' holds text, such as 'Perth'"),
        ((VECTORS.replace(3.5, np.nan), KINDS), None, "'mass' is empty.* row 3"),
        ((VECTORS.replace(3.5, np.nan).to_numpy(), KINDS), None, "row 3, column 0"),
        ((VECTORS, TABLE.kind[::-1]), None, "index of the labels.*another order"),
        ((VECTORS, TABLE.kind), TABLE.shot[::-1], "index of `groups`.*another order"),
        (TABLE, "patient", 'group_column="patient"'),
        ((VECTORS, ["a", np.nan] * 6), None, "labels are missing, first at position 1"),
        ((VECTORS, [["a"], ["a", "b"]] * 6), None, "Several labels for one image"),
        ((VECTORS, ["a b", "a c", "b c", "a b c"] * 3), None, "'a b c' lists several"),
        ((np.ones((12, 1, 5)), KINDS), None, "spare axis"),
        (VECTORS.assign(photo="gone.png", kind=KINDS), None, 'file_column="none"'),
    ],
)
def test_refusals_of_data_in_python(data, groups, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ValueError, match=cause):
        in_memory.listed(data, groups, Columns())


HOMES = dict(zip(STEMS, ["train"] * 9 + ["test"] * 3, strict=True))


@pytest.mark.parametrize(
    "names", [("entrenamiento", "prueba"), ("训练集", "测试集"), ("apprentissage", "holdout")]
)
@pytest.mark.parametrize("form", ["folders", "tables"])
def test_splits_of_any_name_are_refused_until_they_are_named(form, names, tmp_path):
    own = {"train": names[0], "test": names[1]}
    if form == "folders":
        write(tmp_path, [f"{own[HOMES[stem]]}/{TRUTH[stem]}/{stem}.png" for stem in STEMS])
    else:
        write(tmp_path, [f"img/{stem}.png" for stem in STEMS])
        TABLE[:9].to_csv(tmp_path / f"{names[0]}.csv", index=False)
        TABLE[9:].to_csv(tmp_path / f"{names[1]}.csv", index=False)
    with pytest.raises(ValueError, match="split_names="):
        listed(tmp_path)
    found = listed(tmp_path, split_names=",".join(names))
    assert by_stem(found) == TRUTH
    assert by_stem(found, found.splits) == HOMES
    with pytest.raises(ValueError, match="split_names"):
        listed(tmp_path, split_names="one,other")


@pytest.mark.parametrize(("title", "names"), [("cohort", "train,holdout"), ("partition", "0,2")])
def test_so_is_a_column_of_them(flat, title, names):
    cells = np.repeat(names.split(","), [9, 3])
    TABLE.rename(columns={"kind": "label"}).assign(**{title: cells}).to_csv(
        flat / "t.csv", index=False
    )
    with pytest.raises(ValueError, match=f'split_names="{names}"'):
        listed(flat)
    found = listed(flat, split_names=names)
    assert by_stem(found, found.splits) == HOMES


def test_a_merged_cell_is_in_each_of_its_rows(flat):
    TABLE.sort_values("kind").set_index(["kind", "shot"]).assign(n=range(12)).to_excel(
        flat / "t.xlsx"
    )
    assert by_stem(listed(flat)) == TRUTH


def test_the_pattern_that_is_advised_for_patients_folders_finds_them(tmp_path):
    write(tmp_path, [f"{'ab'[i // 2 % 2]}/p{i // 2}/{i}.png" for i in range(24)])
    with pytest.warns(UserWarning, match="group_pattern") as said:
        listed(tmp_path)
    data = pp.load_dataset(tmp_path, group_pattern=str(said[0].message).split('"')[1])
    assert all(
        f"/{group}/" in name for name, group in zip(data.train.ids, data.train.groups, strict=True)
    )
