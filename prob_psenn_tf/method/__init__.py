"""The paper, and nothing else. Each equation is written once.

    prototypes.py    the distributions p_i (Sec. 3.1)
    distances.py     the distance phi
    head.py          the prediction (Eq. 2)
    loss.py          the loss terms (Sec. 4)
    uncertainty.py   the five uncertainties (Sec. 3.2, Eqs. 3 and 4), with density.py
    explanation.py   the prototypes that an explanation shows (Sec. 3.4)

In shapes, B counts inputs, c classes, l latent dimensions and N sampled prototype sets.
"""
