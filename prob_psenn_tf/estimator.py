"""The Bayesian head as a scikit-learn classifier, for any table or embeddings. It is ours."""

from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from prob_psenn_tf import checks
from prob_psenn_tf.data import Split
from prob_psenn_tf.data.columns import VectorColumns
from prob_psenn_tf.data.sources import in_memory
from prob_psenn_tf.data.splits import copies
from prob_psenn_tf.decisions import temperature
from prob_psenn_tf.decisions.promise import Promise
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.training.heads import posterior

if TYPE_CHECKING:
    from prob_psenn_tf.assessment import Assessment
    from prob_psenn_tf.explain.explanation import Explanation
    from prob_psenn_tf.models.prob_psenn import ProbPSENN

_AT_A_TIME = 1024


class ProbPSENNClassifier(ClassifierMixin, BaseEstimator):
    """Predicts from distances to prototypes that are drawn from each class's posterior.

    It keeps its training rows, to explain with. Only `assess` and `explain` start TensorFlow.

    Args:
        samples: The prototype sets behind a prediction, N.
        random_state: Seeds their draw.
    """

    def __init__(self, samples: int = 30, random_state: Any = 0) -> None:
        self.samples, self.random_state = samples, random_state

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Rows with equal `groups`, or else equal rows, share a fold. An index names the rows."""
        ids = getattr(X, "index", None) if hasattr(X, "columns") else None
        rows, y = validate_data(self, X, y, dtype=(np.float64, np.float32), copy=True)
        check_classification_targets(y)
        checks.at_least(2, samples=self.samples)
        self.classes_, labels = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError("The labels have only 1 class. Add examples of another.")
        groups = (
            copies.digests(rows) if groups is None else in_memory.group_names(groups, len(rows))
        )
        self.columns_ = VectorColumns.of((), rows)
        rows = self._centred(rows)
        self.rows_ = Split(
            rows, labels, None if ids is None else np.asarray(ids).astype(str), groups
        )
        seed = check_random_state(self.random_state).randint(2**31)
        self.fit_ = posterior.fit(rows, labels, groups, self.samples, seed)
        self._models: list[ProbPSENN] = []
        return self

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        X = self._checked(X)
        blocks = np.split(X, range(_AT_A_TIME, len(X), _AT_A_TIME))
        distances = (self.fit_.posterior.distances(block, self.fit_.noise) for block in blocks)
        return np.concatenate(list(map(temperature.probabilities, distances)))

    def predict(self, X: ArrayLike) -> np.ndarray:
        labels = self.predict_proba(X).argmax(axis=1)
        return self.classes_[labels]

    def assess(
        self,
        X: ArrayLike,
        abstain_rate: float | None = None,
        *,
        error_rate: float | None = None,
        coverage: float | None = None,
        per_class: bool = False,
    ) -> "Assessment":
        """As a model's `assess`. Its labels are indices into `classes_`."""
        rows, promise = self._checked(X), Promise(abstain_rate, error_rate, coverage, per_class)
        return self._model().assessment(rows, promise)

    def explain(
        self,
        row: ArrayLike,
        abstain_rate: float | None = None,
        *,
        error_rate: float | None = None,
        coverage: float | None = None,
        per_class: bool = False,
    ) -> "Explanation":
        """As a model's `explain`, for one row."""
        table: Any = row.to_frame().T if hasattr(row, "to_frame") else row
        rows = self._checked(table if np.ndim(table) == 2 else [table])
        return self._model().explanation(
            rows, Promise(abstain_rate, error_rate, coverage, per_class)
        )

    def _checked(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        return self._centred(validate_data(self, X, reset=False, dtype=(np.float64, np.float32)))

    def _centred(self, X: np.ndarray) -> np.ndarray:
        return X - np.array(self.columns_.origin) if self.columns_.origin else X

    def _model(self) -> "ProbPSENN":
        from prob_psenn_tf.training.heads.closed_form import ClosedForm
        from prob_psenn_tf.training.heads.job import KeptExamples

        if not self._models:
            head, names = ClosedForm(self.samples, 0, KeptExamples()), list(map(str, self.classes_))
            self._models += [head.model_of(self.fit_, self.rows_, self.rows_.images, names, seed=0)]
        return self._models[0]

    def __getstate__(self) -> dict[str, Any]:
        """The Keras model is made again when it is needed."""
        state = super().__getstate__()
        return {**state, "_models": []} if "_models" in state else state
