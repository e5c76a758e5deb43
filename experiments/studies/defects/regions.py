"""Where the evidence lies with no regions, with five boxes a class, and with every mask."""

import dataclasses
from typing import Any

import numpy as np
from scipy import ndimage

import prob_psenn_tf as pp
from experiments.studies.marks import planting
from experiments.studies.photos import subjects
from prob_psenn_tf.data import Dataset, Split
from prob_psenn_tf.data.regions import coverage

_BOXES, _TAGGED = 5, 0.9


def measure(data: Dataset, tagged: str, settings: dict[str, Any]) -> dict[str, float]:
    """In three folds by group. Each measure is over all the photos, whichever fold tested them."""
    rounds = [
        _one(own, data.class_names.index(tagged), settings) for own in subjects.in_folds(data)
    ]
    result = {}
    for case in rounds[0]:
        labels, right, inside, beside = map(
            np.concatenate, zip(*(x[case] for x in rounds), strict=True)
        )
        result[f"{case}_accuracy"] = 100 * right.mean()
        for name, hits in (("inside", inside), ("beside", beside)):
            kinds = np.unique(labels[np.isfinite(hits)])
            result[f"{case}_{name}"] = 100 * np.mean([np.nanmean(hits[labels == i]) for i in kinds])
    return {name: float(value) for name, value in result.items()}


def _one(data: Dataset, tagged: int, settings: dict[str, Any]) -> dict[str, Any]:
    train, test = data.train, data.test
    none, five = dataclasses.replace(train, regions=None), _five_boxes(train, settings["seed"])
    with planting.planted(data, tagged, planting.Mark("tag", False, _TAGGED), 0) as spoiled:
        images = spoiled.train.images
        cases = {
            "none": (none, test),
            "five": (five, test),
            "all": (train, test),
            "tag_none": (dataclasses.replace(none, images=images), spoiled.test),
            "tag_five": (dataclasses.replace(five, images=images), spoiled.test),
        }
        return {
            case: _judged(pp.fit(subjects.of(data, *splits), **settings), splits[1])
            for case, splits in cases.items()
        }


def _five_boxes(train: Split, seed: int) -> Split:
    """Around the masks of five random photos of each class."""
    order = np.random.default_rng(seed).permutation(len(train))
    order, regions = order[train.regions[order].any(axis=(1, 2))], np.zeros_like(train.regions)
    for label in np.unique(train.labels):
        for row in order[train.labels[order] == label][:_BOXES]:
            (box,) = ndimage.find_objects(np.uint8(train.regions[row] > 0))
            regions[row][box] = 255
    return dataclasses.replace(train, regions=regions)


def _judged(model: Any, test: Split) -> tuple[np.ndarray, ...]:
    """The true class's strongest part is judged, whatever the answer. NaN without a mask."""
    assessment, grid = model.assess(test.images), model.distance.grid
    matches, rows = assessment.answers.matches, np.arange(len(test))
    statistics = model.reference.fitted.part_statistics
    places = statistics.strongest(test.labels, matches.places, matches.gaps)
    touched = coverage.of_patches(test.regions, grid) > 0
    near = ndimage.maximum_filter(touched.reshape(-1, *grid), (1, 3, 3)).reshape(touched.shape)
    inside, beside = (np.where(x.any(axis=1), x[rows, places], np.nan) for x in (touched, near))
    return test.labels, assessment.labels == test.labels, inside, beside
