"""Post-hoc attributions: LIME, kernel SHAP and epsilon-LRP.

LIME and SHAP see a model as a `Game` over which of F features are present. They need the
`attributions` extra.
"""

from collections.abc import Callable

import keras
import numpy as np

Game = Callable[[np.ndarray], np.ndarray]
"""From [n, F] masks, in which 1 keeps a feature and 0 removes it, to [n] probabilities."""


def lime_scores(game: Game, features: int, samples: int, seed: int = 0) -> np.ndarray:
    """The weights of LIME's local linear model: [F]."""
    from lime.lime_tabular import LimeTabularExplainer

    explainer = LimeTabularExplainer(
        np.stack([np.zeros(features), np.ones(features)]),  # Each feature is kept half the time.
        mode="regression",
        categorical_features=range(features),
        discretize_continuous=False,
        feature_selection="none",
        random_state=seed,
    )
    explanation = explainer.explain_instance(np.ones(features), game, num_samples=samples)
    return np.array([weight for _, weight in sorted(explanation.local_exp[1])])


def shap_scores(game: Game, features: int, samples: int, seed: int = 0) -> np.ndarray:
    """Kernel SHAP's estimate of the Shapley values: [F]."""
    import shap

    state = np.random.get_state()  # shap samples from NumPy's global generator.
    np.random.seed(seed)
    try:
        explainer = shap.KernelExplainer(game, np.zeros((1, features)))
        return explainer.shap_values(np.ones(features), nsamples=samples, l1_reg=False, silent=True)
    finally:
        np.random.set_state(state)


def relu_network(inputs: int, num_classes: int, hidden: int = 128) -> keras.Sequential:
    """A plain network for `epsilon_lrp`, from [B, inputs] to logits."""
    layers = [keras.layers.Dense(hidden, "relu") for _ in range(2)]
    return keras.Sequential([keras.Input((inputs,)), *layers, keras.layers.Dense(num_classes)])


def epsilon_lrp(
    network: keras.Sequential, x: np.ndarray, label: int, epsilon: float = 0.01
) -> np.ndarray:
    """Passes one logit back through Dense layers (Bach et al., 2015): [B, D] -> [B, D].

    The inputs' relevances add up to the logit, less what the biases and `epsilon` absorb.
    """
    activations, steps = x.astype(np.float64), []
    for layer in network.layers:
        kernel, bias = (weight.astype(np.float64) for weight in layer.get_weights())
        z = activations @ kernel + bias
        steps.append((activations, kernel, z))
        activations = np.maximum(z, 0)

    relevance = z * (np.arange(z.shape[1]) == label)
    for activations, kernel, z in reversed(steps):
        stabilised = z + np.where(z >= 0, epsilon, -epsilon)
        relevance = activations * ((relevance / stabilised) @ kernel.T)
    return relevance
