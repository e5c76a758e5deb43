"""Explains one prediction, in words and in a picture.

prob-psenn explain --checkpoint=my_run --output=explanation.png photo.jpg
prob-psenn explain --checkpoint=my_run --dataset=digits --index=0
"""

from pathlib import Path

from absl import flags

from experiments import cli
from experiments import flags as shared_flags
from experiments.runs import files
from experiments.runs.loading import load_dataset_for, load_model
from prob_psenn_tf.models.protocols import Explains

FLAGS = flags.FLAGS


def define_flags() -> None:
    shared_flags.define_checkpoint()
    shared_flags.define_abstain_rate()
    flags.DEFINE_string("output", "explanation.png", "The picture: .png, .pdf or .svg.")
    flags.DEFINE_string("dataset", None, "Explain a test image of this dataset instead of a file.")
    flags.DEFINE_integer("index", 0, "Which test image.", lower_bound=0)
    shared_flags.define_data_dir()


def main(arguments: list[str]) -> None:
    output = Path(FLAGS.output).expanduser()
    if len(arguments) != (0 if FLAGS.dataset else 1):
        raise ValueError("Name exactly one image file, or pass --dataset.")
    if output.suffix.lower() not in (".png", ".pdf", ".svg"):
        raise ValueError(f"--output must end in .png, .pdf or .svg, not {output.name!r}.")
    if arguments and output.resolve() == Path(arguments[0]).resolve():
        raise ValueError("--output would overwrite the image. Choose another name.")
    model = load_model(FLAGS.checkpoint)
    if not isinstance(model, Explains):
        raise ValueError(f"A {type(model).__name__} has no explanations. Train another --model.")
    if FLAGS.abstain_rate is not None:
        model.abstention_threshold(FLAGS.abstain_rate)

    if FLAGS.dataset:
        test = load_dataset_for(model, FLAGS.dataset, FLAGS.data_dir).test
        if FLAGS.index >= len(test):
            raise ValueError(f"--index must be below {len(test)}, the number of test images.")
        image = model.from_pixels(test.images[FLAGS.index])
    else:
        image = model.read_image(arguments[0])
    rate = FLAGS.abstain_rate
    explanation = model.explain(image, rate) if rate else model.explain(image)
    print(explanation)
    with files.atomic(output) as temporary:
        explanation.plot().savefig(temporary)
    print(f"Drawn in {output}")


if __name__ == "__main__":
    cli.run(main, define_flags, positional=True)
