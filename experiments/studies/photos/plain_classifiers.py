"""The ordinary classifiers of features that the photos preset is measured beside."""

from sklearn import linear_model, neighbors, preprocessing
from sklearn.pipeline import Pipeline, make_pipeline


def logistic() -> Pipeline:
    return make_pipeline(
        preprocessing.StandardScaler(), linear_model.LogisticRegression(max_iter=1000)
    )


def nearest_neighbours() -> Pipeline:
    return make_pipeline(
        preprocessing.Normalizer(), neighbors.KNeighborsClassifier(5, weights="distance")
    )
