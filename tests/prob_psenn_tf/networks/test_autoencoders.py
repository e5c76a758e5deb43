import numpy as np
import pytest

from prob_psenn_tf import autoencoders


@pytest.mark.parametrize("make", [autoencoders.cnn, autoencoders.mlp])
@pytest.mark.parametrize("shape", [(28, 28, 1), (33, 18, 3), (5, 1, 2)])
def test_any_image_size_comes_back(make, shape):
    encoder, decoder = make(shape, latent_dim=4)
    code = encoder(np.ones((2, *shape)))
    assert code.shape == (2, 4)
    assert decoder(code).shape == (2, *shape)


def test_sizes_are_the_papers():
    convolutions = (9 * 32 + 32) + 2 * (9 * 32 * 32 + 32) + (9 * 32 * 10 + 10)
    assert autoencoders.cnn((28, 28, 1), 10)[0].count_params() == convolutions + 41 * 10
    assert autoencoders.cnn((28, 28, 1), None)[0].output_shape == (None, 40)
    assert autoencoders.mlp((28, 28, 1), 5)[0].count_params() == 785_000 + 1_001_000 + 5005
