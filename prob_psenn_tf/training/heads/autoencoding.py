"""Trains the paper's model: an encoder, a decoder and a Gaussian for each class, together."""

import dataclasses
import math

from prob_psenn_tf.data import Dataset, Split
from prob_psenn_tf.models.classifier import Classifier
from prob_psenn_tf.models.prob_psenn import ProbPSENN
from prob_psenn_tf.training.heads import refining
from prob_psenn_tf.training.heads.by_epochs import ByEpochs
from prob_psenn_tf.training.heads.job import Job, KeptExamples, check_classes


@dataclasses.dataclass(frozen=True, kw_only=True)
class Autoencoding(ByEpochs):
    """The three steps of refining are ours. The paper's recipe takes none of them."""

    fit_mixtures: bool
    components: int
    calibrate: bool
    redraw: bool
    examples: KeptExamples

    def fit(self, job: Job) -> Classifier:
        check_classes(job.data)
        return super().fit(job)

    def refined(self, model: Classifier, data: Dataset) -> ProbPSENN:
        assert isinstance(model, ProbPSENN)
        seed = self.schedule.seed
        if self.fit_mixtures:
            model = refining.with_mixtures(model, data.train, self.components, seed)
        if self.calibrate:
            refining.calibrate(model, data.validation)
        if self.redraw:
            steps = math.ceil(self.schedule.steps(len(data.train)) / 2)
            refining.redraw(model, data.train, steps, seed)
        return model

    def finish(self, model: Classifier, data: Dataset, held_out: Split) -> None:
        assert isinstance(model, ProbPSENN)
        model.fit_reference(data.train, held_out=held_out if len(held_out) else None)
        if self.examples.exemplars or not model.kind.is_drawn:
            model.keep_examples(data.train, self.examples.exemplars, self.examples.thumbnails)
        if model.kind.is_drawn:
            model.fit_fidelity(data.validation.images)
