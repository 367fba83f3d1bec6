"""The nested analysis of three forests: plain, given rater and factor, and with random effects."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from mscfast import mixed
from mscfast.common.checks import Floats
from mscfast.common.errors import InputError
from mscfast.common.seeds import stream
from mscfast.selection import Forest, Hyperparameters, Nested, SplitOutcome
from mscfast.studies.attributes.design import Design
from mscfast.studies.attributes.scheme import Inference, choose_inference, known_raters_scheme
from mscfast.studies.attributes.terms import PREDICTOR_ROLES, group_frame, random_terms

Run: TypeAlias = Callable[..., Iterator[Any]]
"""`run_units`, with its checkpoint, workers and progress given."""

CURVES = 6
"""How many of the most important attributes get partial dependence curves."""

MIXED_FITS = 4
"""About how many forests a mixed-effects forest grows."""

_SAMPLED_ROWS = 10_000


@dataclass(frozen=True)
class Analysis:
    """A nested analysis of a design. ``encoded`` are the roles of the groupings that are predictors too."""

    design: Design
    nested: Nested
    inference: Inference
    encoded: tuple[str, ...] = ()

    @property
    def predictors(self) -> tuple[str, ...]:
        """The names of the model's columns."""
        return (*self.design.attributes, *(self.design.groupings[role].name for role in self.encoded))


def given_raters(plain: Analysis, *, conditional_p: bool, cross_fitted: bool) -> Analysis | None:
    """Return the analysis with rater and factor as predictors, if the table has either.

    It cannot be fitted to the items' means, so a large table gives it only some of its raters.
    """
    design = plain.design
    encoded = tuple(role for role in PREDICTOR_ROLES if role in design.groupings)
    if not encoded:
        return None
    if len(design.y) > 2 * _SAMPLED_ROWS and (cross_fitted or design.case_of is not None):
        design = _some_raters(design, stream(plain.nested.key))
    design = replace(design, values=design.x, case_of=None)
    scheme = known_raters_scheme(design, plain.inference.scheme)
    inference = choose_inference(design, scheme, conditional_p)
    if cross_fitted and not conditional_p:  # its shuffles would only contradict the better tests
        inference = replace(inference, given=False)
    codes = tuple(design.groupings[role].codes for role in encoded)
    nested = replace(plain.nested, sample=scheme.sample(design), encoded=codes, tests_fit=inference.given)
    return Analysis(design, nested, inference, encoded)


def _some_raters(design: Design, generator: np.random.Generator) -> Design:
    """Keep random raters, or else rows, until there are enough rows and at least ten raters."""
    codes = design.groupings["rater"].codes if "rater" in design.groupings else np.arange(len(design.y))
    turn = generator.permutation(codes.max() + 1)[codes]
    last = max(9, int(np.searchsorted(np.cumsum(np.bincount(turn)), _SAMPLED_ROWS)))
    return design.of_rows(np.flatnonzero(turn <= last))


def score_mixed(given: Analysis, index: int, tuned: Hyperparameters) -> SplitOutcome:
    """Fit and test the mixed-effects forest, with the settings tuned on this same split's training part."""
    design, nested = given.design, given.nested
    x, y, groups, split = design.x, design.y, group_frame(design), nested.outer_split(index)
    model = mixed.MixedForestRegressor(
        max_features=1 / 3,
        random=list(random_terms(design, split.train).values()),
        random_state=nested.seed(index),
    )
    settings: Hyperparameters = {}
    if isinstance(nested.learner, Forest):
        chosen, known = nested.learner.estimator.get_params() | tuned, model.get_params()
        settings = {name: chosen[name] for name in ("n_estimators", *tuned) if name in known}
        if isinstance(settings["max_features"], int):  # it was tuned with the groupings among the columns
            settings["max_features"] = min(settings["max_features"], x.shape[1])
    model.set_params(**settings).fit(x[split.train], y[split.train], groups.iloc[split.train])
    nested.tally.work += MIXED_FITS * len(y)
    effects, x = model.random_part(groups.iloc[split.test]), x[split.test]
    predicted = model.forest_.predict(x) + effects
    return nested.outcome(index, settings, predicted, model.forest_, x, y[split.test] - effects)


def score_split(plain: Nested, given: Analysis | None, index: int) -> dict[str, dict[str, Any]]:
    """Run every forest of the study on the outer split of this number, and return what a checkpoint keeps."""
    with plain.learner.on_one_thread():
        outcomes = {"plain": asdict(plain.score(index))}
        if given is not None:
            outcomes["given"] = asdict(given.nested.score(index))
            try:
                outcomes["mixed"] = asdict(score_mixed(given, index, outcomes["given"]["settings"]))
            except InputError as error:  # the other models do not need this one
                outcomes["mixed"] = {"error": str(error)}
    return outcomes


def described(plain: Analysis, given: Analysis | None) -> dict[str, object]:
    """Return all that the saved splits depend on. A longer run can go on from a shorter one."""
    nested = plain.nested
    record: dict[str, object] = {
        "data": plain.design.digest(),
        "key": nested.key,
        "split": plain.inference.scheme.name,
        "learner": nested.learner.describe(),
        "tested": [analysis and analysis.nested.tests_fit for analysis in (plain, given)],
        **asdict(nested.effort),
        "outer_splits": None,
    }
    if isinstance(nested.learner, Forest) and nested.learner.log_sizes:
        record["log_sizes"] = True
    if given is not None and len(given.design.y) < len(plain.design.y):
        record["given_rows"] = len(given.design.y)
    return record


def _grid(values: Floats) -> Floats:
    """Return every value of a slider, or else evenly spaced quantiles."""
    distinct = np.unique(values)
    return distinct if len(distinct) <= 101 else np.unique(np.quantile(values, np.linspace(0.01, 0.99, 50)))


def partial_dependence(
    plain: Analysis, leaders: Sequence[str], outcomes: Sequence[SplitOutcome], run: Run
) -> Mapping[str, pd.DataFrame]:
    """Return the partial dependence on each of the ``leaders``, as splits × values."""
    columns = [plain.design.attributes.index(name) for name in leaders]
    grids = {column: _grid(plain.design.values[:, column]) for column in columns}
    units = [(index, outcome.settings) for index, outcome in enumerate(outcomes)]
    work = partial(plain.nested.curves, grids)
    curves = zip(*run(work, units, key=lambda unit: f"{unit[0]}, curves of {columns}"), strict=True)
    return {
        name: pd.DataFrame(list(rows), columns=grids[column]).rename_axis("split")
        for name, column, rows in zip(leaders, columns, curves, strict=True)
    }
