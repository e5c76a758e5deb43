"""Trains any model on its own loss, epoch by epoch."""

import dataclasses
from collections.abc import Callable

import keras

from prob_psenn_tf import machine, notices, placement
from prob_psenn_tf.data import Dataset
from prob_psenn_tf.data.images.overlays import Pasted
from prob_psenn_tf.inputs.checking import checked
from prob_psenn_tf.models.classifier import Classifier
from prob_psenn_tf.models.protocols import HasReference
from prob_psenn_tf.training import batches, optimizers, stepping
from prob_psenn_tf.training.backbone import behind, embedded
from prob_psenn_tf.training.callbacks import KeepBest
from prob_psenn_tf.training.heads.job import Job, compile_anew
from prob_psenn_tf.training.holding_out import HeldOut, hold_out
from prob_psenn_tf.training.schedule import Schedule


@dataclasses.dataclass(frozen=True, kw_only=True)
class ByEpochs:
    """`build` returns the untrained model. The other fields are a config's of the same names."""

    build: Callable[[Dataset], Classifier]
    schedule: Schedule
    precision: str
    reported_epoch: str
    optimizer: str = "adam"
    held_out: int = 0

    def fit(self, job: Job) -> Classifier:
        data, held_out = hold_out(job.data, self.held_out)
        shown = Pasted.of(data.train.images, data.train.labels, data.overlays).images
        inputs = dataclasses.replace(data, train=dataclasses.replace(data.train, images=shown))
        if job.embed:
            inputs = embedded(inputs, job.embed)
        if self.precision == "bfloat16":
            _warn_if_emulated()

        model = self.compiled_model(inputs, job.steps_per_execution or stepping.usual_steps())
        self.run_epochs(model, inputs, job)
        model = self.refined(model, inputs)
        # A falling rate has reached zero, so a later `fit` would learn nothing.
        if self.schedule.schedule != "constant" or not model.compiled:
            compile_anew(model)
        if job.embed:
            model = behind(job.embed, model)
        self.finish(model, data, held_out)
        return model

    def compiled_model(self, data: Dataset, steps_per_execution: int = 1) -> Classifier:
        usual = keras.config.dtype_policy()
        keras.config.set_dtype_policy("mixed_bfloat16" if self.precision == "bfloat16" else usual)
        try:
            model = self.build(data)
            if not model.built:
                model.build((None, *data.image_shape))
        finally:
            keras.config.set_dtype_policy(usual)
        rate = optimizers.rate_of(self.schedule, len(data.train))
        optimizer = optimizers.build(model, self.optimizer, rate, self.schedule.weight_decay)
        # A metric given by name makes its variables in the first step, which is then traced twice.
        accuracy = keras.metrics.SparseCategoricalAccuracy(name="accuracy")
        model.compile(optimizer, metrics=[accuracy], steps_per_execution=steps_per_execution)
        return model

    def run_epochs(self, model: Classifier, data: Dataset, job: Job) -> None:
        checked(model.kind, model.class_names, data.train.images, data.train.labels)
        best = KeepBest()
        arguments = {
            "validation_data": batches.in_order(data.validation, self.schedule.batch_size),
            "initial_epoch": job.resume(model, best) if job.resume else 0,
            **job.for_keras,
        }
        keeper = [best] if self.reported_epoch == "best" else []
        arguments["callbacks"] = [*keeper, *(arguments.get("callbacks") or [])]
        feed = batches.Feed(self.schedule, data.train)
        stepping.fit(model, feed, epochs=self.schedule.epochs, **arguments)

    def refined(self, model: Classifier, data: Dataset) -> Classifier:
        """The model after whatever follows its last epoch."""
        return model

    def finish(self, model: Classifier, data: Dataset, held_out: HeldOut) -> None:
        """Fits what the model needs to assess and to explain."""
        if isinstance(model, HasReference):
            model.fit_reference(data.train.images, data.train.labels)


def _warn_if_emulated() -> None:
    if not (machine.has_bfloat16() or placement.is_on_gpu()):
        notices.warn("No bfloat16 was found on this processor. float32 may be much faster.")
