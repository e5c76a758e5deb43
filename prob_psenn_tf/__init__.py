"""Prob-PSENN: an image classifier that explains itself with sampled prototypes.

Vadillo, Santana, Lozano and Kwiatkowska, "Uncertainty-Aware Explanations Through Probabilistic
Self-Explainable Neural Networks", arXiv:2403.13740v1. Section and equation numbers in this package
are that paper's. The public names are listed in __init__.pyi, and each is imported on first use.
"""

import lazy_loader

from prob_psenn_tf import saving

__version__ = "0.3.0"

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

saving.announce(
    {
        "prob_psenn_tf.models.prob_psenn": ["ProbPSENN"],
        "prob_psenn_tf.models.part_psenn": ["PartPSENN"],
        "prob_psenn_tf.models.variational": ["GaussianCodes", "VariationalPSENN"],
        "prob_psenn_tf.extensions.patches": ["NearestPatches"],
        "prob_psenn_tf.extensions.contrast_encoder": ["PatchEncoder"],
        "prob_psenn_tf.extensions.part_encoder": ["PartEncoder"],
        "prob_psenn_tf.extensions.patch_mixture": ["PatchMixture"],
        "prob_psenn_tf.models.one_class": ["OneClass"],
        "prob_psenn_tf.method.prototypes": ["GaussianPrototypes"],
        "prob_psenn_tf.extensions.points": ["PointPrototypes"],
        "prob_psenn_tf.extensions.mixture": ["MixturePrototypes"],
        "prob_psenn_tf.networks.backbones": ["DinoV2", "Pooled", "ResNet"],
        "prob_psenn_tf.networks.upsampling": ["ToPixels"],
        "prob_psenn_tf.training.augmentation": ["ElasticDeformation", "FadingDistortion"],
        "prob_psenn_tf.training.optimizers": ["FusedAdam", "Muon", "Triangle"],
    }
)
