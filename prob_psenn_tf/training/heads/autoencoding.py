"""Trains the paper's model: an encoder, a decoder and a Gaussian for each class, together."""

import dataclasses
import math

from prob_psenn_tf.data import Dataset
from prob_psenn_tf.decisions.calibration_set import CalibrationSet
from prob_psenn_tf.decisions.scaling import Scaling
from prob_psenn_tf.decisions.shares import ClassShares
from prob_psenn_tf.fitted.distances import Distances
from prob_psenn_tf.models.classifier import Classifier
from prob_psenn_tf.models.prob_psenn import ProbPSENN
from prob_psenn_tf.training.heads import refining
from prob_psenn_tf.training.heads.by_epochs import ByEpochs
from prob_psenn_tf.training.heads.job import Job, KeptExamples, check_classes
from prob_psenn_tf.training.holding_out import HeldOut


@dataclasses.dataclass(frozen=True, kw_only=True)
class Autoencoding(ByEpochs):
    """The three steps of refining are ours. The paper's recipe takes none of them."""

    fit_mixtures: bool
    components: int
    calibrate: bool
    redraw: bool
    class_shares: str | None
    examples: KeptExamples

    def fit(self, job: Job) -> Classifier:
        check_classes(job.data)
        ClassShares.of(self.class_shares, job.data.class_names, job.data.train.labels)  # Or raises.
        return super().fit(job)

    def refined(self, model: Classifier, data: Dataset) -> ProbPSENN:
        assert isinstance(model, ProbPSENN)
        seed = self.schedule.seed
        if self.fit_mixtures:
            model = refining.with_mixtures(model, data.train, self.components, seed)
        shares = None
        if self.class_shares:
            shares = ClassShares.of(self.class_shares, data.class_names, data.train.labels)
            model.set_scaling(Scaling.of(shares, self.schedule.class_weight == "balanced"))
        if self.calibrate:
            refining.calibrate(model, data.uncorrected("validation").split, shares)
        if self.redraw:
            steps = math.ceil(self.schedule.steps(len(data.train)) / 2)
            refining.redraw(model, data.train, steps, seed)
        return model

    def finish(self, model: Classifier, data: Dataset, held_out: HeldOut) -> None:
        assert isinstance(model, ProbPSENN)
        found = model.survey(data.train, None)
        model.reference.add(Distances.fit(found.labels, found.mean_distances))
        (split, corrections), seen = held_out
        if not seen.all():
            novelty = found.novelty(of_inputs=not model.kind.is_drawn)
            p, scores = model.scored(novelty, split.images)
            calibration = CalibrationSet.of(split, p, scores, corrections=corrections, seen=seen)
            model.reference.add(novelty, calibration)
        self.examples.keep(model, data.train)
        if model.kind.is_drawn:
            model.fit_fidelity(data.validation.images)
