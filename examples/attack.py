"""Attacks the shipped model through Foolbox, and counts what its abstention catches.

python examples/attack.py [DATASET] [IMAGES]

The attack knows only the logits. `make robustness` has one that evades the novelty score.
"""

import sys
from pathlib import Path

import foolbox
import keras
import tensorflow as tf

import prob_psenn_tf as pp

dataset, count = (*sys.argv[1:], *("mnist", "500")[len(sys.argv) - 1 :])
test = pp.load_dataset(dataset).test.take(slice(int(count)))
model = keras.models.load_model(Path(__file__).with_name("mnist.keras"))

target = foolbox.TensorFlowModel(model.functional(), bounds=(0, 255))
attack = foolbox.attacks.LinfPGD(steps=10, rel_stepsize=0.2, random_start=False)
images, labels = tf.cast(test.images, tf.float32), tf.constant(test.labels, tf.int64)
for epsilon in (0, 0.05, 0.1, 0.2):
    attacked = attack(target, images, labels, epsilons=255 * epsilon)[1] if epsilon else images
    assessment = model.assess(attacked, abstain_rate=0.05)
    wrong, aside = assessment.labels != test.labels, assessment.decision.abstain
    print(
        f"epsilon {epsilon}: accuracy {1 - wrong.mean():.1%}, set aside {aside.mean():.1%}, "
        f"wrong and answered {(wrong & ~aside).mean():.1%}"
    )
