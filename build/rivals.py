"""What the default models are measured against, fitted to the same rows."""

from collections.abc import Callable

import lightgbm
import numpy as np
import xgboost
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from engine.arrays import Floats
from engine.training.evaluation import Predictions
from engine.training.likelihood import Intervals, Shape
from engine.training.run import Run
from engine.training.sample import Sample
from engine.training.studies.shared.learners.tuning import Range, Settings, tune

Rival = Callable[[Sample, Sample], Predictions]
"""Learns from the first sample and answers for the second."""

_END = 5.0


def logistic_regression(training: Sample, test: Sample) -> Predictions:
    """Status at the last visit, with the length of follow-up as a covariate."""

    def columns(sample: Sample, years: Floats) -> Floats:
        return np.column_stack([sample.matrix(), np.log(np.maximum(years, 0.01))])

    model = make_pipeline(
        SimpleImputer(add_indicator=True), StandardScaler(), LogisticRegression(max_iter=500)
    )
    model.fit(columns(training, training.years), training.target)
    return Predictions.of_curves(test, lambda years: model.predict_proba(columns(test, years))[:, 1], _END)


def boosted_cox(training: Sample, test: Sample) -> Predictions:
    """The last visit taken as onset, with Breslow's baseline hazard."""
    model = xgboost.XGBRegressor(objective="survival:cox", n_estimators=300, max_depth=3, learning_rate=0.05)
    model.fit(training.matrix(), np.where(training.is_case, training.years, -training.years))
    order = np.argsort(training.years)
    at_risk = np.cumsum(model.predict(training.matrix())[order][::-1], dtype=float)[::-1]
    baseline, ratio = np.cumsum(training.target[order] / at_risk), model.predict(test.matrix())
    return Predictions.of_curves(
        test, lambda years: -np.expm1(-ratio * np.interp(years, training.years[order], baseline)), _END
    )


def monotone_trees(training: Sample, test: Sample) -> Predictions:
    """Trees of 8 leaves under the current-status loss, with a constant hazard."""
    loss, start = Intervals(training).under(Shape.constant()), np.log(training.target.mean())
    settings = {
        "objective": lambda added, _: loss(start + added)[1:],
        "num_leaves": 8,
        "learning_rate": 0.05,
        "min_data_in_leaf": 100,
        "lambda_l2": 10,
        "monotone_constraints": [
            int(name in ("age", "bmi", "fasting_glucose")) for name in training.predictors
        ],
        "verbosity": -1,
    }
    booster = lightgbm.train(settings, lightgbm.Dataset(training.matrix(), training.target), 300)
    return Predictions.of_scores(test, Shape.constant().link(_END, 0), start + booster.predict(test.matrix()))


def median_lightgbm(settings: Settings, training: Sample, test: Sample) -> Predictions:
    """Boosting under absolute error, which is the loss that it is judged by."""
    model = lightgbm.LGBMRegressor(objective="l1", subsample=0.8, subsample_freq=1, verbosity=-1, **settings)
    return Predictions.of(model.fit(training.matrix(), training.target).predict(test.matrix()))


def tune_lightgbm(sample: Sample, trials: int) -> Settings:
    learning, checking = sample.split(0)
    space = {
        "n_estimators": Range(150, 700, log=True),
        "learning_rate": Range(0.01, 0.1, log=True),
        "num_leaves": Range(4, 48, log=True),
        "min_child_samples": Range(20, 300, log=True),
        "colsample_bytree": Range(0.3, 1.0),
    }

    def error(settings: Settings) -> float:
        return float(np.abs(median_lightgbm(settings, learning, checking).figure - checking.target).mean())

    return tune(error, space, trials, Run())
