"""Distorts and attacks one model's inputs. Every result is a percentage of the images."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from baselines.psenn import PSENN
from experiments.studies.robustness import distortions, goals, search
from experiments.studies.robustness.alarms import Alarms
from prob_psenn_tf.data import Split
from prob_psenn_tf.models.classifier import Classifier
from prob_psenn_tf.models.prob_psenn import ProbPSENN

SIZES = (2, 4, 8, 16, 32, 64, 255)
"""The most grey levels by which an attack may change each pixel. The last is no limit."""

LONGER = 4
"""How many times the steps an attack gets, to show whether it had enough."""

Points = list[dict[str, Any]]


@dataclasses.dataclass(frozen=True, eq=False)
class Attacks:
    model: Classifier
    alarms: Alarms
    test: Split
    steps: int

    def measure(self) -> tuple[dict[str, Points], dict[str, dict[int, search.Found]]]:
        """Returns the metrics, and what each attack with a goal found at each size."""
        images, labels = self.test.images, self.test.labels
        pgd = functools.partial(search.misclassified, self.model, images, labels)
        blind = {0: images} | {size: pgd(size, self.steps) for size in SIZES}
        changes = [self._effect("attack", size, changed) for size, changed in blind.items()]
        for distort, levels in distortions.LEVELS.items():
            for level in (0, *levels):
                changes += [self._effect(distort.__name__, level, distort(images, level))]

        errors = {size: self._errors(changed) for size, changed in blind.items()}
        attacks = self._curve("error", errors, lambda size, steps: self._errors(pgd(size, steps)))
        found = {}
        for name, goal in self._goals().items():
            found[name] = self._at_each_size(goal)
            attacks += self._curve(
                name,
                {size: own.success for size, own in found[name].items()},
                functools.partial(self._again, goal, found[name]),
            )
        return {"changes": changes, "attacks": attacks}, found

    def _goals(self) -> dict[str, search.Goal]:
        model, images, labels = self.model, self.test.images, self.test.labels
        wanted = {"unnoticed_error": goals.unnoticed_error(model, self.alarms, images, labels)}
        if isinstance(model, ProbPSENN | PSENN):
            wanted |= goals.other_explanations(model, images)
        return wanted

    def _at_each_size(self, goal: search.Goal) -> dict[int, search.Found]:
        found = {0: (latest := search.Found.unchanged(goal, self.test.images))}
        for size in SIZES:
            found[size] = latest = search.pursued(goal, self.test.images, latest, size, self.steps)
        return found

    def _again(
        self, goal: search.Goal, found: dict[int, search.Found], size: int, steps: int
    ) -> np.ndarray:
        return search.pursued(goal, self.test.images, found[size], size, steps).success

    def _curve(
        self, name: str, success: dict[int, np.ndarray], again: Callable[[int, int], np.ndarray]
    ) -> Points:
        """Also runs the attack for longer at one size: the steepest, where most is undecided."""
        shares = {size: 100 * float(own.mean()) for size, own in success.items()}
        halfway = (shares[0] + shares[SIZES[-1]]) / 2
        size = min(reversed(SIZES), key=lambda size: abs(shares[size] - halfway))
        longer = 100 * float(np.maximum(success[size], again(size, LONGER * self.steps)).mean())
        return [
            {"attack": name, "size": own, "success": share}
            | ({"longer": longer} if own == size else {})
            for own, share in shares.items()
        ]

    def _errors(self, images: np.ndarray) -> np.ndarray:
        return self.model.assess(images).labels != self.test.labels

    def _effect(self, change: str, level: float, images: np.ndarray) -> dict[str, Any]:
        assessment, originals = self.model.assess(images), self.test.images
        right, aside = assessment.labels == self.test.labels, self.alarms.set_aside(assessment)
        shares = {"accuracy": right, "set_aside": aside, "unnoticed_error": ~right & ~aside}
        shares |= {f"raised:{name}": own for name, own in self.alarms.raised(assessment).items()}
        if isinstance(self.model, ProbPSENN | PSENN):
            shares["reordered"] = goals.swapped(
                *(goals.distances(self.model, x) for x in (originals, images))
            )
        return {
            "change": change,
            "level": level,
            **{name: round(100 * float(own.mean()), 3) for name, own in shares.items()},
            **{
                f"mean:{name}": round(float(own.mean()), 5)
                for name, own in assessment.scores.items()
            },
        }
