"""Each loss term, and a sheet of prototypes for each epoch, in TensorBoard.

python examples/tensorboard_logs.py && tensorboard --logdir=logs
"""

import prob_psenn_tf as pp

pp.fit("digits", image_size=8, epochs=2, components=2, tensorboard="logs")
