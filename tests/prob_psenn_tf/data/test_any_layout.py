"""Layouts with random titles, folders and stray files give their true classes, or a refusal."""

import io
import random
import re
import string

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from prob_psenn_tf.data import loading
from prob_psenn_tf.data.request import Columns, Request
from prob_psenn_tf.errors import InputError

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def encoded(pixels, kind):
    Image.fromarray(np.uint8(pixels)).save(content := io.BytesIO(), kind)
    return content.getvalue()


PHOTO = encoded(np.random.default_rng(0).integers(40, 200, (12, 12, 3)), "JPEG")
MASK = encoded(np.pad(np.full((4, 4), 255), 4), "PNG")
STRAYS = {
    "README.txt": b"Some pictures, and more.\nAsk me.",
    "notes.csv": "caf\xe9;1\n".encode("cp1252"),
    "history.csv": b"epoch,loss,phase\n1,0.5,a\n2,0.4,a\n3,0.3,b\n4,0.2,b\n",
    "map.json": b'{"0": "a", "1": "b"}',
    "old.zip": b"PK\3\4",
    ".DS_Store": b"\0",
    "empty.tsv": b"",
}


class Layout:
    """Writes a dataset. `truth` has the class of each image, and `masks` the mask of some."""

    def __init__(self, root, seed):
        self.root, self.random, self.files = root, random.Random(seed), set()
        self.truth, self.masks = {}, {}
        classes = self.words(self.random.randint(2, 3))
        has_table = self.chance(0.6)
        above = self.words(self.random.randint(0, 1))
        splits = self.random.choice([[], [], ["train", "test"], ["Training set", "val"]])
        shards = self.words(self.random.choice([0, 0, 2, 3]))
        prefix = self.random.choice(["", "IMG_", self.words(1)[0]])
        mask_place = self.random.choice([None, None, "{}.png", f"{{}}_{self.words(1)[0]}.png"])
        in_class_folders = not has_table or self.chance(0.2)
        for index in range(len(classes) * 12):
            label, turn = classes[index % len(classes)], index // len(classes)
            steps = [
                *above,
                *(splits and [splits[turn // 6]]),
                *(shards and [shards[turn % len(shards)]]),
            ]
            stem = "/".join([*steps, *[label] * in_class_folders, f"{prefix}{index}"])
            self.truth[self.write(f"{stem}.jpg", PHOTO)] = label
            if mask_place:
                self.masks[f"{stem}.jpg"] = (self.write(mask_place.format(stem), MASK),)
        if has_table:
            self.write_table()
        for name in self.random.sample(sorted(STRAYS), self.random.randint(0, 3)):
            folder = self.random.choice(["", "", self.random.choice(sorted(self.truth))])
            self.write("/".join([*folder.split("/")[:-1], name]), STRAYS[name])

    def chance(self, share):
        return self.random.random() < share

    def words(self, count):
        letters = ("".join(self.random.choices(string.ascii_lowercase, k=6)) for _ in range(count))
        return [self.random.choice(["{}", "{} A", "{}_2"]).format(word) for word in letters]

    def write(self, name, content):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_bytes(content)
        self.files.add(name)
        return name

    def write_table(self):
        spellings = [
            lambda name: name,
            lambda name: name.rpartition("/")[2],
            lambda name: name.rpartition("/")[2].removesuffix(".jpg"),
            lambda name: "D:\\scans\\" + name.replace("/", "\\"),
        ]
        names = self.random.sample(sorted(self.truth), len(self.truth))
        file, label, other, size = self.words(4)
        columns = {
            self.random.choice([file, "image", "name"]): map(self.random.choice(spellings), names),
            self.random.choice([label, label, "class"]): map(self.truth.get, names),
        }
        if self.chance(0.4):
            columns[other] = self.random.choices(self.words(2), k=len(names))
        if self.chance(0.4):
            columns[size] = [self.random.random() for _ in names]
        frame = pd.DataFrame({title: list(cells) for title, cells in columns.items()})
        frame = frame[self.random.sample(list(frame), frame.shape[1])]
        suffix = self.random.choice(["csv", "csv", "tsv", "jsonl", "parquet"])
        if suffix == "parquet":
            content = frame.to_parquet()
        elif suffix == "jsonl":
            content = frame.to_json(orient="records", lines=True).encode()
        else:
            separator = "\t" if suffix == "tsv" else self.random.choice(",;")
            content = frame.to_csv(sep=separator, index=False, header=self.chance(0.85)).encode()
        self.write("/".join(self.words(self.random.randint(1, 2))) + f".{suffix}", content)

    def read(self, **settings):
        listed = loading.listed(self.root, "it", Request(columns=Columns(**settings)))
        names = np.take(listed.class_names, listed.labels).tolist()
        return listed, dict(zip(listed.ids.tolist(), names, strict=True))

    def check(self):
        """Returns whether it was read with no setting."""
        try:
            listed, labels = self.read()
        except InputError as error:
            offers = re.findall(r'(?m)^  `(\w+)=("?)(.*?)\2` for', str(error))
            choices = [{flag: text if quote else int(text)} for flag, quote, text in offers]
            assert self.truth in [self.read(**choice)[1] for choice in choices], error
            return False
        assert labels == self.truth
        assert listed.masks == self.masks
        assert sum(entry.total for entry in listed.account) == len(self.files)
        return True


def test_the_classes_are_the_true_ones_or_a_refusal_offers_them(tmp_path):
    are_read = [Layout(tmp_path / str(seed), seed).check() for seed in range(60)]
    assert 20 < sum(are_read) < 60
