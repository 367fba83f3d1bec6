"""What each predictor adds to the others, and what it tells alone, both on held-out rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from math import ceil, sqrt
from typing import Any

import numpy as np

from mscfast.common.checks import Floats, Indices
from mscfast.common.threads import check_stopped, map_chunks
from mscfast.forest import RandomForestRegressor
from mscfast.forest.inputs import Singles
from mscfast.forest.redraws import Redraws
from mscfast.selection.clustered import Accuracy, Estimate, accuracy, clustered_mean
from mscfast.selection.conditional import Conditionals, rank_shares
from mscfast.selection.crossfit import CrossFit, HeldOut
from mscfast.selection.intercepts import RowScores
from mscfast.selection.learners import Forest, Learner
from mscfast.selection.sample import Sample
from mscfast.stats import holm

DEALS, MOST_DEALS = 12, 36
TREES_A_DEAL = 8
_DEGREE = 3


@dataclass(frozen=True)
class Contributions:
    """The fit test, and the share of the response's variance that each predictor and each group adds."""

    fit: Estimate
    predictors: tuple[Estimate, ...]
    groups: tuple[Estimate, ...]
    deals: int

    @property
    def is_close_call(self) -> bool:
        """Whether any adjusted p-value is so near 5% that other deals might put it on the other side."""
        families = ([self.fit], self.predictors, self.groups)
        adjusted = np.concatenate([holm([one.p_value for one in family]) for family in families])
        return bool(((adjusted > 0.025) & (adjusted < 0.1)).any())


def untuned_forests(sample: Sample, deals: int, key: int) -> CrossFit:
    """Return the forests of the default tests. Their settings follow from the table's shape alone.

    A test needs no best model, and a model that was tuned on the table has seen its test rows. Few trees on
    each of many deals cost what one deal does, and leave little to the seed.
    """
    cases, predictors = sample.x.shape
    settings = {"min_samples_leaf": max(2, round(sqrt(cases) / 2)), "max_features": ceil(predictors / 3)}
    learner = Forest("random forest", RandomForestRegressor(TREES_A_DEAL), {})
    return CrossFit(sample, learner, settings, 3 if len(sample.held_out) > 1 else 5, deals, key)


def _layers(groups: Sequence[Indices]) -> list[list[Indices]]:
    """Cut a list of groups, in order, into runs in which no two overlap."""
    layers: list[list[Indices]] = []
    for group in groups:
        if not layers or np.isin(group, np.concatenate(layers[-1])).any():
            layers.append([])
        layers[-1].append(group)
    return layers


def _changes_by_predicting(
    learner: Learner, model: Any, x: Floats, cases: Indices, redraws: Redraws, conditionals: Conditionals
) -> Floats:
    """Do for any regressor what the kernel does for a forest."""
    before, changes = learner.predict(model, x, cases), []
    for group, columns in enumerate(redraws.groups):
        check_stopped()
        values, used = redraws.copies(group, cases)
        owners = np.nonzero(used)[0]
        copies = x[cases[owners]]
        for column, scores in zip(columns, values[used].T, strict=True):
            copies[:, column] = conditionals.original(scores, column)
        after = learner.predict(model, copies, np.arange(len(copies)))
        changes.append(np.bincount(owners, after) / used.sum(axis=1) - before)
    return np.column_stack(changes)


def contributions(
    models: CrossFit,
    groups: Sequence[Indices] = (),
    *,
    most_deals: int = 0,
    workers: int | None = None,
    on_fitted: Callable[[int], None] = lambda _count: None,
) -> Contributions:
    """Test the fit, and what each predictor and each group adds to the others.

    With f a row's held-out prediction and m the mean of its predictions when the predictor is redrawn given
    the others, the row's score is (response − m) × (f − m). Its expectation is half the rise in squared error
    on redrawing (Chamma, Engemann and Thirion 2023), and zero for a mere correlate of a cause. Unlike the
    rise itself it is linear in what the models return, so the deals can be averaged first. `RowScores` takes
    some of the raters' and items' noise out of it.

    If a verdict is a close call after the models' own deals, more are dealt, up to ``most_deals``.
    """
    sample, width = models.sample, models.sample.x.shape[1]
    conditionals = Conditionals(sample)
    redrawn, scores = [*np.arange(width)[:, None], *groups], RowScores(sample, conditionals.scores)
    layers = [conditionals.redraws(layer) for layer in _layers(redrawn)]

    def in_kernel(model: Any, table: Any, cases: Indices) -> Singles:
        return np.hstack([layer.mean_changes(model.trees_, table.values, cases) for layer in layers])

    def by_predicting(model: Any, x: Any, cases: Indices) -> Floats:
        return np.hstack(
            [_changes_by_predicting(models.learner, model, x, cases, layer, conditionals) for layer in layers]
        )

    if is_forest := isinstance(models.learner, Forest):  # its trees see only the order of the values
        models = replace(models, sample=replace(sample, x=conditionals.scores))
    inspect = in_kernel if is_forest else by_predicting
    held = models.run(inspect, workers=workers, on_fitted=on_fitted)
    found = _tested(sample, held, redrawn, scores, models.deals, workers)
    if most_deals > models.deals and found.is_close_call:
        more = replace(models, deals=most_deals - models.deals, key=models.key ^ 1)
        held = held.mixed_with(more.run(inspect, workers=workers), more.deals / most_deals)
        found = _tested(sample, held, redrawn, scores, most_deals, workers)
    return found


def _tested(
    sample: Sample, held: HeldOut, redrawn: list[Indices], scores: RowScores, deals: int, workers: int | None
) -> Contributions:
    errors, variance, width = sample.y - held.predicted, sample.y.var(), sample.x.shape[1]

    def added(column: int, _stop: int) -> Estimate:
        change = held.inspected[:, column].astype(np.float64)
        change[np.abs(change) < 1e-6 * np.sqrt(variance)] = 0  # rounding, which is no evidence
        return clustered_mean(sample, scores.of(redrawn[column], errors - change, -change) / variance)

    found = map_chunks(added, held.inspected.shape[1], 1, workers)
    fit = accuracy(sample, held.predicted, held.baseline).agreement
    return Contributions(fit, tuple(found[:width]), tuple(found[width:]), deals)


def _cubic_terms(sample: Sample, column: int) -> Floats:
    """Return uncorrelated terms of unit variance, terms × rows, that span a cubic in a column's rank."""
    powers = sample.by_row(np.vander(rank_shares(sample.x[:, column]) - 0.5, _DEGREE + 1)[:, :-1])
    powers = powers - powers.mean(axis=0)
    variances, axes = np.linalg.eigh(powers.T @ powers / len(powers))
    kept = variances > 1e-12 * variances[-1]
    return np.asarray((axes[:, kept] / np.sqrt(variances[kept])).T @ powers.T)


def alone(sample: Sample, *, workers: int | None = None) -> list[Accuracy]:
    """Score, for each predictor, a cubic in its rank. A row is predicted without its rater and item."""
    keys = sample.held_out or (np.arange(len(sample.y)),)
    if len(keys) > 1:  # the rows of this rater and this item are in both sums, and so are taken away twice
        pairs = np.unique(keys[0] * (keys[1].max() + 1) + keys[1], return_inverse=True)[1]

    def of_others(values: Floats) -> Floats:
        sums = values.sum() - sum(np.bincount(codes, values)[codes] for codes in keys)
        return np.asarray(sums + np.bincount(pairs, values)[pairs] if len(keys) > 1 else sums)

    others, mean = np.maximum(of_others(np.ones(len(sample.y))), 1), sample.y.mean()

    def score(column: int, _stop: int) -> Accuracy:
        parts = (term * of_others(term * (sample.y - mean)) for term in _cubic_terms(sample, column))
        return accuracy(sample, mean + sum(parts) / others, mean)

    return map_chunks(score, sample.x.shape[1], 1, workers)
