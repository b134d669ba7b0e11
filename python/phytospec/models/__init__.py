"""Classifiers and regressors, as scikit-learn estimators."""

from phytospec.models.anomaly import AnomalyDetector
from phytospec.models.auto import AutoClassifier, AutoRegressor
from phytospec.models.networks import NetClassifier, NetRegressor
from phytospec.models.pls import PLS, PLSDA

__all__ = [
    "PLS",
    "PLSDA",
    "AnomalyDetector",
    "AutoClassifier",
    "AutoRegressor",
    "NetClassifier",
    "NetRegressor",
]
