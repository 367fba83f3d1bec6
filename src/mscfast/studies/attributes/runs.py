"""Running a study's models, stage by stage."""

import warnings
from collections.abc import Mapping
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from mscfast.common.blas import single_blas
from mscfast.common.checkpoint import open_checkpoint
from mscfast.common.checks import Floats
from mscfast.common.display import Omission
from mscfast.common.errors import InputError
from mscfast.common.files import StrPath
from mscfast.common.runner import Progress, run_units
from mscfast.selection import CrossFit, Forest, HeldOut, SplitOutcome
from mscfast.selection.clustered import accuracy, clustered_mean
from mscfast.selection.contributions import alone, contributions
from mscfast.selection.nested import typical_settings
from mscfast.studies.attributes import forests
from mscfast.studies.attributes.ceiling import ceilings
from mscfast.studies.attributes.disagreement import disagreements
from mscfast.studies.attributes.exploration import explore
from mscfast.studies.attributes.forests import Analysis
from mscfast.studies.attributes.held_out import CrossFitPlan, held_out_shap, item_means, shap_of
from mscfast.studies.attributes.linear import LinearResult, fit_linear
from mscfast.studies.attributes.linear_models import LinearModels
from mscfast.studies.attributes.models import (
    ALPHA,
    ModelResult,
    pool_splits,
    with_cross_fitted,
    with_interval,
)
from mscfast.studies.attributes.options import StudyOptions
from mscfast.studies.attributes.predictor import Predictor, error_sizes
from mscfast.studies.attributes.presets import is_cross_fitted
from mscfast.studies.attributes.reading import Inputs
from mscfast.studies.attributes.regression import Regression, fit_regression
from mscfast.studies.attributes.result import AttributeStudy, Procedure
from mscfast.studies.attributes.steps import Steps, fits_in

_LINEAR_SHARE = 0.15  # of the default study's time, roughly


@dataclass
class StudyRun:
    """One run of a study. ``omissions`` grows as parts are left out."""

    inputs: Inputs
    plain: Analysis
    given: Analysis | None
    plan: CrossFitPlan
    options: StudyOptions
    workers: int | None
    omissions: list[Omission]

    @property
    def _level(self) -> float | None:
        """The level of the intervals, or None where they would mislead as p-values would."""
        return self.options.confidence if self.plain.inference.given else None

    def _shares(self) -> dict[str, float]:
        """Return the work of each stage, in fits."""
        nested, given = self.plain.nested, self.given
        per_split = nested.fits_per_split + (given.nested.fits_per_split + forests.MIXED_FITS if given else 0)
        shares = {
            "splits": nested.effort.outer_splits * per_split,
            "predictions": fits_in(self.plan.predictions({}), nested),
            "tests": 2 * fits_in(self.plan.tests({}), nested) * is_cross_fitted(self.options),
            "curves": nested.effort.outer_splits,
        }
        return shares | {
            "linear": min(60, _LINEAR_SHARE * sum(shares.values())) * (not self.options.plain_only)
        }

    def result(
        self,
        checkpoint: StrPath | None,
        executor: Executor | None,
        progress: Progress | None,
        settings: Mapping[str, object],
        simulation_rule: str,
    ) -> AttributeStudy:
        """Run every stage."""
        plain, design, nested, shares = self.plain, self.plain.design, self.plain.nested, self._shares()
        steps, described = Steps(sum(shares.values()), progress), forests.described(plain, self.given)
        # scikit-optimize changes the warning filters around its calls, which threads can leave changed.
        with open_checkpoint(checkpoint, described, earlier=["0.1.0"]) as saved, warnings.catch_warnings():
            run = partial(run_units, checkpoint=saved, workers=self.workers, executor=executor)
            work, counted = (
                partial(forests.score_split, nested, self.given),
                steps.of_units(shares["splits"], nested.tally),
            )
            stored = list(run(work, range(nested.effort.outer_splits), progress=counted))
            outcomes = tuple(SplitOutcome.from_json(split["plain"]) for split in stored)
            models = {
                "plain": pool_splits(plain, outcomes, self.options.simulated),
                **self._other_models(stored),
            }

            tuned = typical_settings(outcomes)
            predictions, rows = self.plan.predictions(tuned), self.plan.shap_rows()
            counted_models = steps.of_models(shares["predictions"], predictions)
            held = predictions.run(shap_of, rows, workers=self.workers, on_fitted=counted_models)
            tests = self.plan.tests(tuned) if is_cross_fitted(self.options) else None
            if tests:
                models["plain"], tests = self._tested(
                    models["plain"], held, tests, steps.of_models(shares["tests"], tests)
                )

            leaders = list(models["plain"].importance.index[: forests.CURVES])
            counted = steps.of_units(shares["curves"], nested.tally)
            dependence = forests.partial_dependence(plain, leaders, outcomes, partial(run, progress=counted))

        with single_blas():
            linear, regression = self._linear(
                leaders[: max(3, (models["plain"].importance["p_holm"] <= ALPHA).sum())]
            )
            fixed = pd.DataFrame() if linear is None else linear.fixed
            study = AttributeStudy(
                models=models,
                dependence=dependence,
                shap=held_out_shap(design, held, rows, self.options.simulated) if len(rows) else None,
                linear=linear,
                regression=regression,
                ridge=None if self.options.plain_only or not tests else self._ridge(held),
                item_means=self._item_means(held),
                ceilings={} if self.options.plain_only else ceilings(self.inputs, design, self.workers),
                disagreements=disagreements(design, models["plain"].importance, fixed, dependence),
                predictor=self._predictor(tuned, held),
                exploration=explore(design, self.options.simulated),
                omissions=tuple(self.omissions),
                simulated=self.options.simulated,
                simulation_rule=simulation_rule,
                settings=settings,
                inputs=self.inputs,
                procedure=Procedure(
                    plain,
                    outcomes,
                    predictions,
                    tests,
                    self.plan.untuned,
                    self.plan.groups_found,
                    self.options.confidence,
                ),
            )
        steps.advance(steps.total)
        return study

    def _other_models(self, stored: list[dict[str, Any]]) -> dict[str, ModelResult]:
        """Pool the forests that know the rater and the factor."""
        if (given := self.given) is None:
            return {}
        if len(given.design.y) < len(self.plain.design.y):
            self.omissions.append(Omission("given", "sampled", {"count": len(given.design.y)}))
        analyses = {"given": given}
        if errors := [split["mixed"]["error"] for split in stored if "error" in split["mixed"]]:
            self.omissions.append(Omission("mixed", "no_mixed_forest", {"error": errors[0]}))
        else:
            analyses["mixed"] = replace(given, encoded=(), inference=replace(given.inference, given=False))
        models = {
            key: pool_splits(
                analysis, [SplitOutcome.from_json(split[key]) for split in stored], self.options.simulated
            )
            for key, analysis in analyses.items()
        }
        return {
            key: replace(model, learner="mixed-effects forest") if key == "mixed" else model
            for key, model in models.items()
        }

    def _tested(
        self, model: ModelResult, held: HeldOut, tests: CrossFit, on_fitted: Any
    ) -> tuple[ModelResult, CrossFit]:
        """Return the result with the cross-fitted tests, and their models with the deals that were made."""
        sample, groups = tests.sample, self.plain.design.groups
        with single_blas():
            members = [np.unique(columns) for columns in groups.values()]
            added = contributions(
                tests, members, most_deals=self.plan.most_deals, workers=self.workers, on_fitted=on_fitted
            )
            single = alone(sample, workers=self.workers)
        score = accuracy(sample, held.predicted, held.baseline)
        return with_cross_fitted(model, score, added, single, list(groups), self.options.confidence), replace(
            tests, deals=added.deals
        )

    def _linear(self, leaders: list[str]) -> tuple[LinearResult | None, Regression | None]:
        if self.options.plain_only:
            return None, None
        linear = regression = None
        try:
            models = LinearModels(self.plain.design, self.options.confidence)
            regression = fit_regression(models) if self.plain.design.has_row_per_item else None
            linear = fit_linear(
                models,
                leaders,
                with_slopes=not self.options.intercepts_only,
                simulated=self.options.simulated,
            )
        except InputError as error:
            self.omissions.append(Omission("linear", "no_linear", {"error": str(error)}))
        return linear, regression

    def _ridge(self, held: HeldOut) -> "pd.Series[float]":
        """Score ridge regression, and the plain model's lead over it on the same rows."""
        sample, ridge = self.plain.nested.sample, self.plan.ridge().run(workers=self.workers)
        gains = (
            np.square(sample.y - ridge.predicted) - np.square(sample.y - held.predicted)
        ) / sample.y.var()
        score = with_interval("r2", accuracy(sample, ridge.predicted, ridge.baseline).r2, self._level)
        return pd.Series(score | with_interval("lead", clustered_mean(sample, gains), self._level))

    def _item_means(self, held: HeldOut) -> "pd.Series[float] | None":
        if self.plain.design.case_of is None:
            return None
        sample, predicted = item_means(self.plain.design, held.predicted)
        if not np.ptp(sample.y):
            return None
        return pd.Series(with_interval("r2", accuracy(sample, predicted, sample.y.mean()).r2, self._level))

    def _predictor(self, tuned: Mapping[str, Any], held: HeldOut) -> Predictor | None:
        """Fit the final forest, if its errors on held-out items are known."""
        design, nested, inference = self.plain.design, self.plain.nested, self.plain.inference
        if (
            not isinstance(nested.learner, Forest)
            or inference.missing
            or set(inference.scheme.shared) - {"rater"}
        ):
            return None
        cases = nested.sample.cases(np.arange(len(design.y)))
        settings = {**tuned, "n_jobs": self.workers or -1}
        model = nested.learner.fit(nested.learner.prepare(design.values), cases, settings, nested.seed(0))
        errors: Floats = design.y - held.predicted
        if design.case_of is not None:
            sample, predicted = item_means(design, held.predicted)
            errors = sample.y - predicted
        return Predictor(
            response=design.response,
            attributes=design.attributes,
            model=model.set_params(n_jobs=None),
            of_means=design.case_of is not None,
            errors=error_sizes(errors),
            filler=design.filler,
            bounds=None if design.has_row_per_item else (float(design.y.min()), float(design.y.max())),
            measuring=self.inputs.measuring,
            simulated=self.options.simulated,
        )
