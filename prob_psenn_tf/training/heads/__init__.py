"""The ways to train. Each head is an object with its own settings and its own `fit`.

by_epochs.py      any registered model, on its own loss
autoencoding.py   the paper's model, and what `refining.py` does after its last epoch
closed_form.py    Bayesian prototypes for vectors, from `posterior.py`
parts.py          regions of photographs, which start where `mining.py` puts them
choosing.py       which of them a config asks for
job.py            what each is given, and the `Head` protocol

The two on frozen features share `cross_validated.py`, and `out_of_fold.py` to calibrate with.
"""
