"""Explains predictions, in words and in pictures.

prob-psenn explain --checkpoint=my_run --output=explanation.png photo.jpg
prob-psenn explain --checkpoint=my_run --output=explanations a.jpg more_photos/
prob-psenn explain --checkpoint=my_run --dataset=digits --index=0
"""

import os
from pathlib import Path
from typing import Any

from absl import flags

from experiments import cli
from experiments import flags as shared_flags
from experiments.inputs import Inputs
from experiments.runs import files
from experiments.runs.loading import load_dataset_for
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.models.protocols import Explains

FLAGS = flags.FLAGS


def define_flags() -> None:
    shared_flags.define_reading()
    shared_flags.define_abstain_rate()
    flags.DEFINE_string(
        "output",
        None,
        "The picture: .png, .pdf or .svg (default: explanation.png). "
        "For several files, a folder (default: explanations).",
    )
    flags.DEFINE_string("dataset", None, "Explain a test image of this dataset instead of a file.")
    flags.DEFINE_integer("index", 0, "Which test image.", lower_bound=0)
    shared_flags.define_data_dir()


def main(arguments: list[str]) -> int:
    if bool(arguments) == bool(FLAGS.dataset):
        raise InputError("Name image files or folders, or else pass --dataset.")
    several = len(arguments) > 1 or any(map(os.path.isdir, arguments))
    output = Path(FLAGS.output or ("explanations" if several else "explanation.png")).expanduser()
    is_picture = output.suffix.lower() in (".png", ".pdf", ".svg")
    if several and is_picture:
        raise InputError(f"For several images, --output must be a folder, not {output.name!r}.")
    if not is_picture and (
        FLAGS.dataset or (output.suffix and not several and not output.is_dir())
    ):
        raise InputError(f"--output must end in .png, .pdf or .svg, not {output.name!r}.")
    if any(output.resolve().is_relative_to(Path(argument).resolve()) for argument in arguments):
        raise InputError("--output would overwrite the images, or lie among them. Choose another.")
    inputs, model = Inputs(arguments), shared_flags.model()
    if not isinstance(model, Explains):
        raise InputError(f"A {type(model).__name__} has no explanations. Train another --model.")

    if FLAGS.dataset:
        test = load_dataset_for(model, FLAGS.dataset, FLAGS.data_dir).test
        if FLAGS.index >= len(test):
            raise InputError(f"--index must be below {len(test)}, the number of test images.")
        _explain(model, model.from_pixels(test.images[FLAGS.index]), output)
    elif is_picture:
        _explain(model, model.read_image(arguments[0]), output)
    else:
        parents = (
            path.resolve() if path.is_dir() else path.parent.resolve() for path in inputs.paths
        )
        root = os.path.commonpath(list(parents))
        for file, image in inputs.read(model):
            print(file)
            name = os.path.relpath(file.parent.resolve() / file.name, root).replace("../", "")
            _explain(model, image, output / f"{name}.png")
    return inputs.status


def _explain(model: Explains, image: Any, output: Path) -> None:
    rate = FLAGS.abstain_rate
    explanation = model.explain(image, rate) if rate else model.explain(image)
    print(explanation, flush=True)
    with files.atomic(output) as temporary:
        explanation.plot().savefig(temporary)
    print(f"Drawn in {output}")


if __name__ == "__main__":
    cli.run(main, define_flags, positional=True)
