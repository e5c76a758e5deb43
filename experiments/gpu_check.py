"""Trains each model briefly on the CPU and on a GPU, and prints a block to paste into a report.

  prob-psenn gpu_check

Needs no dataset. The exit status is 1 if the two devices disagree.
"""

from absl import flags

from experiments.runs import devices, environment, runtime
from experiments.shell import cli
from prob_psenn_tf.training import presets

FLAGS = flags.FLAGS


def define_flags() -> None:
    flags.DEFINE_integer("epochs", 10, "Of each model, on the digits.", lower_bound=2)
    flags.DEFINE_string("backbone", presets.BACKBONE, "For the photos preset: a name or a folder.")


def main(_: list[str]) -> int:
    runtime.start()
    name = devices.select("gpu", tf32=False)
    from tabulate import tabulate

    from experiments.studies.speed import two_devices

    lines = list(two_devices.compare("CPU:0", "GPU:0", FLAGS.epochs, FLAGS.backbone))
    described = environment.describe()
    versions = ", ".join(f"{package} {v}" for package, v in described["versions"].items())
    drivers = ", ".join(dict.fromkeys(card.driver for card in devices.cards()))
    print(f"Prob-PSENN {described['commit'] or ''} on {name}, driver {drivers}")
    print(f"{described['cpu']}; {versions}\n", tabulate(lines, "keys", "github"), sep="\n")
    return int(any(line["Agree"] != "yes" for line in lines))


if __name__ == "__main__":
    cli.run(main, define_flags)
