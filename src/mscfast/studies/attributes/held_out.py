"""The study's cross-fitted parts: the tests, the tuned model's predictions and SHAP values, and ridge."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from mscfast import forest
from mscfast.common.checks import Floats, Indices
from mscfast.common.display import Plotted
from mscfast.common.seeds import seed_key, stream
from mscfast.selection import CrossFit, Forest, HeldOut, Hyperparameters, Nested, Sample
from mscfast.selection.collinear import collinear_groups
from mscfast.selection.contributions import DEALS, MOST_DEALS, TREES_A_DEAL, untuned_forests
from mscfast.selection.learners import RIDGE
from mscfast.studies.attributes.design import Design

FOLDS = 5
SHAP_ROWS = 2000

_FOREST_DEALS, _OTHER_DEALS = 4, 2
_CLOSE_CALL_ROWS = 200_000  # in a larger table, more deals would double the study's time
_STREAM = 2**31  # past the number of any outer split
_TESTS, _PREDICTIONS, _SHAP = range(3)


@dataclass(frozen=True)
class CrossFitPlan:
    """The cross-fits of a study, given the tuned settings.

    ``untuned`` says that the tests run on forests of their own, and not on the user's tuned model.
    ``groups_found`` says that the groups come from the attributes' correlations.
    """

    nested: Nested
    untuned: bool
    deals: int | None
    groups_found: bool

    @property
    def _is_forest(self) -> bool:
        return isinstance(self.nested.learner, Forest)

    def _key(self, part: int) -> int:
        return seed_key(stream(self.nested.key, _STREAM, part))

    def _tuned(self, settings: Hyperparameters, deals: int, part: int) -> CrossFit:
        sample, learner = self.nested.sample, self.nested.learner
        return CrossFit(sample, learner, learner.shared_among(settings, deals), FOLDS, deals, self._key(part))

    def predictions(self, settings: Hyperparameters) -> CrossFit:
        """Return the models behind R², the SHAP values and the prediction intervals."""
        return self._tuned(settings, _FOREST_DEALS if self._is_forest else _OTHER_DEALS, _PREDICTIONS)

    def ridge(self) -> CrossFit:
        """Return ridge regressions on the first folds of `predictions`."""
        return CrossFit(self.nested.sample, RIDGE, {}, FOLDS, _OTHER_DEALS, self._key(_PREDICTIONS))

    def tests(self, settings: Hyperparameters) -> CrossFit:
        """Return the models behind the tests."""
        deals = self.deals or (DEALS if self._is_forest else _OTHER_DEALS)
        if not self.untuned:
            return self._tuned(settings, deals, _TESTS)
        models = untuned_forests(self.nested.sample, deals, self._key(_TESTS))
        trees = max(TREES_A_DEAL, self.nested.learner.estimator.n_estimators // DEALS)
        return replace(models, settings=models.settings | {"n_estimators": trees})

    @property
    def most_deals(self) -> int:
        """How far the tests' deals may go on if a verdict is a close call."""
        may_grow = self._is_forest and not self.deals and len(self.nested.sample.y) <= _CLOSE_CALL_ROWS
        return MOST_DEALS if may_grow else 0

    def shap_rows(self) -> Indices:
        """Return the rows that get SHAP values: a sample of them, with at most one of each case."""
        sample, generator = self.nested.sample, stream(self.nested.key, _STREAM, _SHAP)
        rows = generator.permutation(len(sample.y))
        if sample.case_of is not None:
            rows = generator.permutation(rows[np.unique(sample.case_of[rows], return_index=True)[1]])
        return np.sort(rows[: SHAP_ROWS * self._is_forest])


def shap_of(model: Any, table: Any, cases: Indices) -> Floats:
    """Return a forest's SHAP values for some cases of its coded table."""
    return forest.shap_values(model, table.values[cases], workers=1).values


@dataclass(frozen=True, repr=False)
class HeldOutShap(Plotted):
    """SHAP values of rows that the forests did not see. `plot` draws the mean |SHAP| of each attribute.

    Attributes
    ----------
    values, data : DataFrame, rows × attributes
        The SHAP values in the response's units, and the attributes. The index holds rows of the design.
    """

    values: pd.DataFrame
    data: pd.DataFrame
    simulated: bool = False

    def to_frame(self) -> pd.DataFrame:
        """Return each attribute's ``mean_abs_shap``, largest first."""
        means = self.values.abs().mean().sort_values(ascending=False, kind="stable")
        return means.rename_axis("attribute").to_frame("mean_abs_shap")


def held_out_shap(design: Design, held: HeldOut, rows: Indices, simulated: bool) -> HeldOutShap:
    """Label the SHAP values of these rows."""
    data = design.values[rows if design.case_of is None else design.case_of[rows]]
    index, names = pd.Index(rows, name="row"), list(design.attributes)
    values = pd.DataFrame(held.inspected, index, names, dtype=float)
    return HeldOutShap(values, pd.DataFrame(data, index, names), simulated)


def found_groups(design: Design) -> Mapping[str, list[int]]:
    """Return the groups of collinear attributes, each named after its members."""
    found = (group.tolist() for group in collinear_groups(design.values))
    return {" + ".join(design.attributes[column] for column in group): group for group in found}


def item_means(design: Design, predicted: Floats) -> tuple[Sample, Floats]:
    """Return the items' mean responses as a sample, and their mean predictions. Items must be cases."""
    scene, first = design.groupings.get("scene"), design.groupings["item"].first_rows()
    sample = Sample(design.values, design.case_responses(), (scene.codes[first],) if scene else ())
    return sample, design.case_responses(predicted)
