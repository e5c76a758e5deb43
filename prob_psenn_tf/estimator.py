"""The Bayesian head as a scikit-learn classifier, for any table or embeddings. It is ours."""

from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from prob_psenn_tf import checks, notices
from prob_psenn_tf.answers import Comparison
from prob_psenn_tf.data import Split
from prob_psenn_tf.data.columns import VectorColumns
from prob_psenn_tf.data.dataset import Uncorrected
from prob_psenn_tf.data.sources import in_memory
from prob_psenn_tf.data.splits import grouping
from prob_psenn_tf.decisions.promise import Promise
from prob_psenn_tf.decisions.shares import ByClass, ClassShares
from prob_psenn_tf.errors import InputError
from prob_psenn_tf.training.heads import posterior

if TYPE_CHECKING:
    from prob_psenn_tf.assessment import Assessment
    from prob_psenn_tf.explain.explanation import Explanation
    from prob_psenn_tf.fitted.state import Fitted
    from prob_psenn_tf.models.prob_psenn import ProbPSENN

_AT_A_TIME = 1024


class ProbPSENNClassifier(ClassifierMixin, BaseEstimator):
    """Predicts from distances to prototypes that are drawn from each class's posterior.

    It keeps its training rows, to explain with. Only `assess` and `explain` start TensorFlow.

    Args:
        samples: The prototype sets behind a prediction, N.
        random_state: Seeds their draw.
        class_shares: How common each class is among the rows to come: "equal", or as {"ill": 0.01}.
            By default, as in the training rows.

    Examples:
        >>> rows, kinds = sklearn.datasets.load_iris(return_X_y=True)
        >>> classifier = pp.ProbPSENNClassifier().fit(rows, kinds)
        >>> classifier.predict(rows[:2])
        array([0, 0])
    """

    def __init__(
        self, samples: int = 30, random_state: Any = 0, class_shares: ByClass | None = None
    ) -> None:
        self.samples, self.random_state, self.class_shares = samples, random_state, class_shares

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Rows with equal `groups`, and copies, share a fold. An index names the rows.

        Args:
            X: [n, F] numbers, as an array or a DataFrame.
            y: Each row's class.
            groups: Each row's group, such as its patient.

        Returns:
            This classifier.

        Examples:
            >>> rows, kinds = sklearn.datasets.load_iris(return_X_y=True)
            >>> pp.ProbPSENNClassifier().fit(rows, kinds, groups=np.arange(150) // 2).classes_
            array([0, 1, 2])
        """
        ids = getattr(X, "index", None) if hasattr(X, "columns") else None
        rows, y = validate_data(self, X, y, dtype=(np.float64, np.float32), copy=True)
        check_classification_targets(y)
        checks.at_least(2, samples=self.samples)
        self.classes_, labels = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError("The labels have only 1 class. Add examples of another.")
        self.columns_ = VectorColumns.of((), rows)
        rows = self._centred(rows)
        together = grouping.with_near_copies(grouping.keys_of_vectors(rows), rows, labels)
        if groups is not None:
            together = grouping.joined(in_memory.group_names(groups, len(rows)), together)
        split = Split(rows, labels, None if ids is None else np.asarray(ids).astype(str), together)
        self.examples_ = Uncorrected(split, labels)
        shares = ClassShares.of(self.class_shares, self._names, labels)
        seed = check_random_state(self.random_state).randint(2**31)
        folds = posterior.folds_for(self.examples_)
        self.fit_ = posterior.fit(rows, folds, shares, self.samples, seed)
        self._references: list[Fitted] = []
        self._models: list[ProbPSENN] = []
        return self

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        distances = (self._distances(block) for block in _blocks(self._checked(X)))
        return np.concatenate(list(map(self.fit_.scaling.probabilities, distances)))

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
        sensitivity: ByClass | None = None,
    ) -> "Assessment":
        """As a model's `assess`. Its labels are indices into `classes_`.

        Args:
            X: Rows with the training rows' columns.
            abstain_rate: As for a model's `assess`.
            error_rate: As for a model's `assess`.
            coverage: As for a model's `assess`.
            per_class: As for a model's `assess`.
            sensitivity: As for a model's `assess`.

        Returns:
            The probabilities, the answers, their uncertainties, and any decision and shortlist.

        Examples:
            >>> rows, kinds = sklearn.datasets.load_iris(return_X_y=True)
            >>> classifier = pp.ProbPSENNClassifier().fit(rows, kinds)
            >>> classifier.assess(rows[:1], coverage=0.9).shortlist
            array([[ True, False, False]])
        """
        from prob_psenn_tf.assessment import Assessment
        from prob_psenn_tf.decisions.policy import Policy
        from prob_psenn_tf.fitted import answering
        from prob_psenn_tf.inputs.batching import copied, each_array, joined

        rows, fitted, scaling = self._checked(X), self._reference(), self.fit_.scaling
        policy = None
        if promise := Promise(abstain_rate, error_rate, coverage, per_class, sensitivity):
            assert fitted.calibration
            policy = Policy.of(promise, fitted.calibration, self._names, scaling.stated_shares)
        results = []
        for block in _blocks(rows):
            codes, d = self.fit_.posterior.encode(block), np.float32(self._distances(block))
            answers = answering.answers(Comparison(codes, block, d), fitted, scaling)
            results.append(each_array(copied, answers))
        assessment = Assessment.of(joined(results), self._names, policy)
        if assessment.warning:
            notices.warn(assessment.warning)
        return assessment

    def explain(
        self,
        row: ArrayLike,
        abstain_rate: float | None = None,
        *,
        error_rate: float | None = None,
        coverage: float | None = None,
        per_class: bool = False,
        sensitivity: ByClass | None = None,
    ) -> "Explanation":
        """As a model's `explain`, for one row.

        Args:
            row: An array, a Series or a DataFrame of one row.
            abstain_rate: As for a model's `assess`.
            error_rate: As for a model's `assess`.
            coverage: As for a model's `assess`.
            per_class: As for a model's `assess`.
            sensitivity: As for a model's `assess`.

        Returns:
            An explanation, which names the nearest training rows.

        Examples:
            >>> rows, kinds = sklearn.datasets.load_iris(return_X_y=True)
            >>> classifier = pp.ProbPSENNClassifier().fit(rows, kinds)
            >>> classifier.explain(rows[0]).class_name
            '0'
        """
        table: Any = row.to_frame().T if hasattr(row, "to_frame") else row
        rows = self._checked(table if np.ndim(table) == 2 else [table])
        return self._model().explanation(
            rows, Promise(abstain_rate, error_rate, coverage, per_class, sensitivity)
        )

    @property
    def _names(self) -> tuple[str, ...]:
        return tuple(map(str, self.classes_))

    def _distances(self, rows: np.ndarray) -> np.ndarray:
        return self.fit_.posterior.distances(rows, self.fit_.noise)

    def _reference(self) -> "Fitted":
        from prob_psenn_tf.fitted.state import Fitted
        from prob_psenn_tf.training.heads.cross_validated import reference

        if not self._references:
            entries = reference(self.examples_, self.examples_.split.images, self.fit_.tried())
            self._references.append(Fitted().adding(0, *entries))
        return self._references[0]

    def _checked(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        return self._centred(validate_data(self, X, reset=False, dtype=(np.float64, np.float32)))

    def _centred(self, X: np.ndarray) -> np.ndarray:
        return X - np.array(self.columns_.origin) if self.columns_.origin else X

    def _model(self) -> "ProbPSENN":
        from prob_psenn_tf.training.heads.closed_form import ClosedForm
        from prob_psenn_tf.training.heads.job import KeptExamples

        if not self._models:
            head, rows = ClosedForm(self.samples, 0, KeptExamples()), self.examples_.split.images
            self._models += [head.model_of(self.fit_, self.examples_, rows, self._names, seed=0)]
        return self._models[0]

    def __getstate__(self) -> dict[str, Any]:
        """The Keras model is made again when it is needed."""
        state = super().__getstate__()
        return {**state, "_models": []} if "_models" in state else state


def _blocks(rows: np.ndarray) -> list[np.ndarray]:
    return np.split(rows, range(_AT_A_TIME, len(rows), _AT_A_TIME))
