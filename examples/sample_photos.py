"""Makes a small folder of photographs to try the binaries on: crops of scikit-learn's two.

python examples/sample_photos.py FOLDER
"""

import sys
from pathlib import Path

import numpy as np
from PIL import Image
from sklearn.datasets import load_sample_images

rng = np.random.default_rng(0)
for name, photo in zip(("temple", "flower"), load_sample_images().images, strict=True):
    (folder := Path(sys.argv[1], name)).mkdir(parents=True)
    for index in range(30):
        side, top, left = rng.integers((200, 0, 40), (300, 120, 260))
        Image.fromarray(photo[top : top + side, left : left + side]).save(folder / f"{index}.jpg")
