"""Prob-PSENN: an image classifier that explains itself with sampled prototypes.

Vadillo, Santana, Lozano and Kwiatkowska, "Uncertainty-Aware Explanations Through Probabilistic
Self-Explainable Neural Networks", arXiv:2403.13740v1. Section and equation numbers in this package
are that paper's. The names below are the public interface; the modules behind them may change.
"""

from prob_psenn_tf import autoencoders
from prob_psenn_tf.augmentation import ElasticDeformation
from prob_psenn_tf.data import load_dataset
from prob_psenn_tf.model import ProbPSENN
from prob_psenn_tf.recommended import fit_recommended

__all__ = ["ElasticDeformation", "ProbPSENN", "autoencoders", "fit_recommended", "load_dataset"]
