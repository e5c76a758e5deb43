"""Writes a page on what a model learned, where it fails and which labels look wrong, and a CSV.

  prob-psenn review --checkpoint=my_run --output=review.html
  prob-psenn review --checkpoint=my_run --output=new.html photo.jpg more_photos/

The page opens offline, and holds thumbnails of the images. The CSV lies beside it.
"""

import contextlib
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from absl import flags

from experiments.runs import heartbeat, loading, report, store
from experiments.shell import cli, reviewing
from experiments.shell import flags as shared_flags
from experiments.shell.inputs import Inputs
from experiments.studies.formats import count, csv_text
from prob_psenn_tf import files, notices
from prob_psenn_tf.data import NAMES, Dataset, Split
from prob_psenn_tf.data.images.lazy import LazyImages
from prob_psenn_tf.data.naming import SEEN
from prob_psenn_tf.data.storage.spool import Spool
from prob_psenn_tf.errors import InputError

if TYPE_CHECKING:
    from prob_psenn_tf.models.classifier import Classifier
    from prob_psenn_tf.review.findings import Collection, Findings

FLAGS = flags.FLAGS


def define_flags() -> None:
    reviewing.define_flags("review.html")


def main(arguments: list[str]) -> int:
    if arguments and FLAGS.dataset:
        raise InputError("Name image files or folders, or else pass --dataset.")
    page = reviewing.output()
    files.check(table := page.with_suffix(".csv"))
    inputs, model = Inputs(arguments), shared_flags.model()
    from prob_psenn_tf.review.findings import examine

    record = loading.record_of(FLAGS.checkpoint)
    data = None
    with heartbeat.beating():
        heartbeat.doing("reading the images")
        if arguments:
            images, about = _unlabelled(model, inputs), "new files"
        else:
            name = reviewing.dataset_name(record)
            data = _dataset(model, record, name)
            data = reviewing.with_normal_first(model, data) if model.num_classes == 1 else data
            images = reviewing.collection(model, data, _splits(model, data))
            about = reviewing.short(name)
        heartbeat.doing("assessing")
        prepared = model.kind.prepared(images.images)
        # It is no news that known defects are unlike the training data.
        with contextlib.nullcontext() if images.kinds is None else notices.muted():
            assessment = model.assess(prepared, **shared_flags.promise())
        found = examine(model, images, prepared, assessment)
        _write_table(found, table)
        print(_summary(found), flush=True)
        reviewing.write_page(found, about, record, data)
    print(f"Review in {page} and {table}")
    return inputs.status


def _summary(found: "Findings") -> str:
    images = found.collection
    parts = [count(len(images.names), "image")]
    if found.model.num_classes == 1 and found.assessment.decision:
        parts += [f"{found.assessment.decision.abstain.sum():,} flagged"]
    elif images.labels is not None:
        parts += [count(int(found.wrong.sum()), "mistake")]
        parts += [count(int(found.are_suspect.sum()), "suspect label")]
    parts += [count(len(found.groups) - len(np.unique(found.groups)), "duplicate")]
    return ", ".join(parts)


def _dataset(model: "Classifier", record: store.Record | None, name: str) -> Dataset:
    """Splits are made up only for the images that the model trained on, wherever they now lie."""

    if name not in NAMES and not reviewing.is_own(record, name):
        data = reviewing.unsplit_dataset(model, record, name)
        kept, seen = model.reference.fitted.examples, model.reference.fitted.seen
        has_kept = kept and data.root and set(kept.sources) <= set(data.test.ids)
        if not (seen.among(data.test).mean() > 0.5 if seen else has_kept):
            return data
    return reviewing.split_as_in_training(model, record, name)


def _splits(model: "Classifier", data: Dataset) -> dict[str, Split]:
    """Test images that the model has seen are shown, as a split of their own."""
    if not len(data.train):
        return data.splits
    is_new = reviewing.new_examples(model, data.test)
    seen, test = data.test.take(~is_new), data.test.take(is_new)
    print(*report.left_out(len(seen)), end="\n" * bool(seen))
    return {"train": data.train, "validation": data.validation, SEEN: seen, "test": test}


def _unlabelled(model: "Classifier", inputs: Inputs) -> "Collection":
    from prob_psenn_tf.review.findings import Collection

    spool, paths = Spool(), dict[Path, int]()
    for batch in inputs.read(model, 64):
        paths |= {file: spool.put(model.kind.to_pixels(image)) for file, image in batch}
    if not paths:
        raise InputError("There is no image to review.")
    images = LazyImages(list(paths.values()), spool.get, model.kind.shape)
    return Collection(images, list(map(str, paths)), np.full(len(paths), "new"))


def _write_table(found: "Findings", path: Path) -> None:
    rows = list(found.rows())
    files.write_text(path, csv_text([rows[0], *(row.values() for row in rows)]))


if __name__ == "__main__":
    cli.run(main, define_flags, positional=True)
