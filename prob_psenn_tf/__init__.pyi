from . import autoencoders as autoencoders
from . import data as data
from . import metrics as metrics
from . import plots as plots
from .data import load_dataset as load_dataset
from .data import register_dataset as register_dataset
from .estimator import ProbPSENNClassifier as ProbPSENNClassifier
from .models.classifier import Classifier as Classifier
from .models.loading import load as load
from .models.prob_psenn import ProbPSENN as ProbPSENN
from .training.augmentation import ElasticDeformation as ElasticDeformation
from .training.config import Config as Config
from .training.config import ProbPSENNConfig as ProbPSENNConfig
from .training.config import register_autoencoder as register_autoencoder
from .training.config import register_model as register_model
from .training.features import embed as embed
from .training.fitting import fit as fit

__version__: str
