"""One outer split of the nested analysis: the unit of work that is run in parallel and saved."""

import json
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from mscfast import forest, mixed
from mscfast.common.checks import Floats, Indices
from mscfast.common.errors import InputError
from mscfast.common.seeds import stream
from mscfast.common.threads import check_stopped
from mscfast.forest.tuning import Search, Settings, bayesian_search
from mscfast.studies.attributes.design import Design
from mscfast.studies.attributes.learners import Forest, Learner
from mscfast.studies.attributes.presets import Effort
from mscfast.studies.attributes.splits import Inference, Scheme, Split
from mscfast.studies.attributes.terms import encode_levels, group_frame, random_terms

Outcome: TypeAlias = dict[str, Any]
"""What one model gives on one split, as JSON values."""

_OUTER, _INNER, _SEARCH, _MODEL, _FIT_TEST, _IMPORTANCE = range(6)  # the random streams of a split
_TIE = 1e-12  # of R², or of the MAE in its own size: a shuffle this near the real score is as good


@dataclass(frozen=True)
class Analysis:
    """A nested analysis of one table. ``encoded`` are the groupings that are predictors too."""

    design: Design
    learner: Learner
    effort: Effort
    scheme: Scheme
    inference: Inference
    key: int
    encoded: tuple[str, ...] = ()

    @property
    def predictors(self) -> tuple[str, ...]:
        """The names of the model's columns."""
        return (*self.design.attributes, *(self.design.groupings[role].name for role in self.encoded))

    def outer_split(self, index: int) -> Split:
        """Return the outer split of this number."""
        rows = np.arange(len(self.design.y))
        return self.scheme.draw(self.design, rows, stream(self.key, index, _OUTER))

    def inner_splits(self, index: int, train: Indices) -> list[Split]:
        """Return the splits of an outer split's training rows on which settings are compared."""
        generator = stream(self.key, index, _INNER)
        return [self.scheme.draw(self.design, train, generator) for _ in range(self.effort.inner_splits)]

    def seed(self, index: int) -> int:
        """Return the seed of a split's models. Settings share it, so that luck does not choose among them."""
        return int(stream(self.key, index, _MODEL).integers(2**31))

    def columns(self, y: Floats, train: Indices) -> Floats:
        """Return the predictors of every row, with groupings encoded from the ``train`` rows alone."""
        levels = [encode_levels(self.design.groupings[role].codes, y, train) for role in self.encoded]
        return np.column_stack([self.design.x, *levels]) if levels else self.design.x


def tune(analysis: Analysis, index: int, train: Indices) -> Search:
    """Search for the settings with the least mean squared error over the inner splits of ``train``."""
    learner, y, seed = analysis.learner, analysis.design.y, analysis.seed(index)
    splits = analysis.inner_splits(index, train)
    if analysis.encoded:
        tables = [learner.prepare(analysis.columns(y, split.train)) for split in splits]
    else:
        tables = [learner.prepare(analysis.design.x)] * len(splits)

    def loss(settings: Settings) -> float:
        errors = []
        for table, split in zip(tables, splits, strict=True):
            check_stopped()
            model = learner.fit(table, y, split.train, settings, seed)
            errors.append(np.mean((learner.predict(model, table, split.test) - y[split.test]) ** 2))
        return float(np.mean(errors))

    return bayesian_search(
        loss,
        learner.space((len(y), len(analysis.predictors))),
        n_settings=analysis.effort.settings,
        n_random=analysis.effort.random_settings,
        canonical=learner.canonical,
        cost=learner.cost,
        rng=stream(analysis.key, index, _SEARCH),
    )


def _scores(predicted: Floats, y: Floats) -> tuple[float, float]:
    """Return the prediction R² and the mean absolute error."""
    return float(1 - np.mean((predicted - y) ** 2) / y.var()), float(np.abs(predicted - y).mean())


def _fit_test(analysis: Analysis, index: int, split: Split, table: Any, real: Outcome) -> Outcome:
    """Refit on shuffled training responses, and count the fits that score as well as the real one."""
    learner, y, seed = analysis.learner, analysis.design.y, analysis.seed(index)
    generator, shuffled, scores = stream(analysis.key, index, _FIT_TEST), y.copy(), []
    for _ in range(analysis.effort.fit_shuffles):
        check_stopped()
        shuffled[split.train] = generator.permutation(y[split.train])
        if analysis.encoded:
            table = learner.prepare(analysis.columns(shuffled, split.train))
        model = learner.fit(table, shuffled, split.train, real["settings"], seed)
        scores.append(_scores(learner.predict(model, table, split.test), y[split.test]))
    r2, mae = np.transpose(scores)
    return {
        "r2_as_good": int((r2 >= real["r2"] - _TIE).sum()),
        "mae_as_good": int((mae <= real["mae"] * (1 + _TIE)).sum()),
    }


def _importance(
    analysis: Analysis, index: int, model: Any, x: Floats, y: Floats, scale: float = 1
) -> Outcome:
    """Shuffle each column of the test part, then each group. ``scale`` turns drops into the response's R²."""
    members = [[column] for column in range(x.shape[1])] + list(analysis.design.shuffled_together.values())
    drops = forest.permutation_importance(
        model,
        x,
        y,
        n_repeats=analysis.effort.shuffles,
        groups={str(place): columns for place, columns in enumerate(members)},
        rng=stream(analysis.key, index, _IMPORTANCE),
    ).importances
    return {"importance": scale * drops.mean(axis=1), "shuffles_as_good": (drops <= _TIE).sum(axis=1)}


def _outcome(split: Split, settings: Settings, predicted: Floats, y: Floats) -> Outcome:
    r2, mae = _scores(predicted, y[split.test])
    return {
        "n_train": len(split.train),
        "n_test": len(split.test),
        "settings": settings,
        "r2": r2,
        "mae": mae,
    }


def score_tuned(analysis: Analysis, index: int) -> Outcome:
    """Tune, refit and test on one outer split."""
    learner, y, split = analysis.learner, analysis.design.y, analysis.outer_split(index)
    settings = tune(analysis, index, split.train).best
    try:
        json.dumps(settings)
    except TypeError as error:
        raise InputError(f"Choices in the search space must be numbers, text or tuples: {error}.") from error
    x = analysis.columns(y, split.train)
    table = learner.prepare(x)
    model = learner.fit(table, y, split.train, settings, analysis.seed(index))
    outcome = _outcome(split, settings, learner.predict(model, table, split.test), y)
    if analysis.inference.given:
        outcome |= _fit_test(analysis, index, split, table, outcome)
    return outcome | _importance(analysis, index, model, x[split.test], y[split.test])


def score_mixed(analysis: Analysis, index: int, tuned: Settings) -> Outcome:
    """Fit and test the mixed-effects forest, with the settings tuned on this same split's training part."""
    design, split = analysis.design, analysis.outer_split(index)
    x, y, groups = design.x, design.y, group_frame(design)
    model = mixed.MixedForestRegressor(
        max_features=1 / 3,
        random=list(random_terms(design, split.train).values()),
        random_state=analysis.seed(index),
    )
    settings: Settings = {}
    if isinstance(analysis.learner, Forest):
        chosen = analysis.learner.estimator.get_params() | tuned
        settings = {name: chosen[name] for name in ("n_estimators", *tuned) if name in model.get_params()}
        if isinstance(settings["max_features"], int):  # it was tuned with the groupings among the columns
            settings["max_features"] = min(settings["max_features"], x.shape[1])
    model.set_params(**settings).fit(x[split.train], y[split.train], groups.iloc[split.train])
    x_test, y_test, groups_test = x[split.test], y[split.test], groups.iloc[split.test]
    rest = y_test - model.random_part(groups_test)
    outcome = _outcome(split, settings, model.predict(x_test, groups_test), y)
    return outcome | _importance(analysis, index, model.forest_, x_test, rest, rest.var() / y_test.var())


def score_split(plain: Analysis, given: Analysis | None, index: int) -> dict[str, Outcome]:
    """Run every model of the study on the outer split of this number."""
    with plain.learner.on_one_thread():
        outcomes = {"plain": score_tuned(plain, index)}
        if given is not None:
            outcomes["given"] = score_tuned(given, index)
            try:
                outcomes["mixed"] = score_mixed(given, index, outcomes["given"]["settings"])
            except InputError as error:  # the other models do not need this one
                outcomes["mixed"] = {"error": str(error)}
    return outcomes


def dependence_curves(
    analysis: Analysis, grids: dict[int, Floats], unit: tuple[int, Settings]
) -> list[Floats]:
    """Refit a split's model, and return its partial dependence on some columns over all training rows.

    This is a second pass because the most important attributes are known only once every split is done.
    """
    index, stored = unit
    settings = {name: tuple(value) if isinstance(value, list) else value for name, value in stored.items()}
    learner, design, train = analysis.learner, analysis.design, analysis.outer_split(index).train
    with learner.on_one_thread():
        model = learner.fit(learner.prepare(design.x), design.y, train, settings, analysis.seed(index))
        x = design.x[train]
        return [
            forest.partial_dependence(model, x, column, grid=grid).average for column, grid in grids.items()
        ]
