"""A model's scores and its ranking of the attributes, from the outer splits or the cross-fitted tests."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mscfast import stats
from mscfast.common.checks import Floats
from mscfast.common.display import Plotted, worded
from mscfast.selection import Accuracy, Contributions, Estimate, SplitOutcome
from mscfast.selection.nested import pooled_pvalue
from mscfast.studies.attributes.forests import Analysis
from mscfast.studies.attributes.scheme import Inference

ALPHA = 0.05


@dataclass(frozen=True, repr=False)
class ModelResult(Plotted):
    """One of the study's models. `plot` draws its ranking.

    Attributes
    ----------
    learner : str
        The kind of model.
    knows : dict
        The names of the groupings that are among its predictors, by role.
    inference : Inference
        Whether there are p-values (``given``), their ``scope``, and any ``caveat``.
    cross_fitted : bool
        Whether its scores and tests are the cross-fitted ones, or else those of the outer splits.
    performance : Series
        ``r2`` and ``mae``, each with its ``_sd`` over the outer splits and the fit test's ``_p``. If
        cross-fitted, each has an interval too, from ``_low`` to ``_high``.
    importance, group_importance : DataFrame
        By attribute or group, most important first, with ``p_value`` and ``p_holm``. If cross-fitted,
        ``importance`` is the share of the variance that it adds to the others, from ``low`` to ``high``,
        ``alone`` the share that it predicts by itself, and ``shuffled`` the mean drop in an outer split's R²
        on shuffling it. Otherwise ``importance`` is that drop. ``sd``, ``q25`` and ``q75`` are the drop's.
    drops : DataFrame
        Each split's mean drop in R², splits × attributes.
    splits : DataFrame
        Each split's sizes, scores and tuned settings.
    """

    learner: str
    knows: Mapping[str, str]
    inference: Inference
    performance: "pd.Series[float]"
    importance: pd.DataFrame
    group_importance: pd.DataFrame
    drops: pd.DataFrame
    splits: pd.DataFrame
    cross_fitted: bool = False
    simulated: bool = False

    @property
    def name(self) -> str:
        """What the report calls this model."""
        return str(worded(self, "name"))

    @property
    def split(self) -> str:
        """The way the table was split."""
        return self.inference.scheme.name

    @property
    def generalises_to(self) -> str:
        """What the scores hold for, in words."""
        return str(worded(self.inference, "generalises_to"))

    def to_frame(self) -> pd.DataFrame:
        """Return `importance`."""
        return self.importance.copy()

    def _display(self) -> list[str | pd.DataFrame]:
        scores = self.performance.dropna().to_frame(self.generalises_to).T
        return [self.name, scores, self.importance.dropna(axis=1, how="all")]


def _ranked(table: pd.DataFrame) -> pd.DataFrame:
    return table.sort_values("importance", ascending=False, kind="stable")


def _shuffle_ranking(drops: pd.DataFrame, pvalues: Floats, label: str) -> pd.DataFrame:
    columns = {
        "importance": drops.mean(),
        "sd": drops.std(),
        "q25": drops.quantile(0.25),
        "q75": drops.quantile(0.75),
        "p_value": pvalues,
        "p_holm": stats.holm(pvalues),
    }
    return _ranked(pd.DataFrame(columns).rename_axis(label))


def pool_splits(analysis: Analysis, outcomes: Sequence[SplitOutcome], simulated: bool) -> ModelResult:
    """Pool one model's outer splits, with the paper's p-values if the splits were tested."""
    effort, count = analysis.nested.effort, len(analysis.predictors)
    splits = pd.DataFrame(
        [
            {"n_train": one.n_train, "n_test": one.n_test, "r2": one.r2, "mae": one.mae} | one.settings
            for one in outcomes
        ]
    )
    performance = {}
    for score in ("r2", "mae"):
        as_good = [getattr(outcome, f"{score}_as_good") for outcome in outcomes]
        performance[score], performance[f"{score}_sd"] = splits[score].mean(), splits[score].std()
        performance[f"{score}_p"] = float(pooled_pvalue(as_good, effort.fit_shuffles))

    names = [*analysis.predictors, *analysis.design.groups]
    drops = pd.DataFrame([outcome.importance for outcome in outcomes], columns=names)
    pvalues = pooled_pvalue([outcome.shuffles_as_good for outcome in outcomes], effort.shuffles)
    if not analysis.inference.given:
        pvalues[:] = np.nan
    return ModelResult(
        learner=analysis.nested.learner.name,
        knows={role: analysis.design.groupings[role].name for role in analysis.encoded},
        inference=analysis.inference,
        performance=pd.Series(performance),
        importance=_shuffle_ranking(drops.iloc[:, :count], pvalues[:count], "attribute"),
        group_importance=_shuffle_ranking(drops.iloc[:, count:], pvalues[count:], "group"),
        drops=drops.iloc[:, :count].rename_axis("split"),
        splits=splits.rename_axis("split"),
        simulated=simulated,
    )


def with_interval(name: str, estimate: Estimate, confidence: float | None) -> dict[str, float]:
    """Return a figure and the ends of its interval, by name. Without a ``confidence`` the ends are NaN."""
    low, high = estimate.interval(confidence) if confidence else (np.nan, np.nan)
    return {name: estimate.value, f"{name}_low": low, f"{name}_high": high}


def _tested(
    name: str, figures: Sequence[Estimate], tests: Sequence[Estimate], confidence: float | None
) -> pd.DataFrame:
    rows = [with_interval(name, figure, confidence) for figure in figures]
    table = pd.DataFrame(rows, columns=[name, f"{name}_low", f"{name}_high"], dtype=float)
    pvalues = [test.p_value if confidence else np.nan for test in tests]
    table[f"{name}_p_value"], table[f"{name}_p_holm"] = pvalues, stats.holm(pvalues)
    return table


def with_cross_fitted(
    model: ModelResult,
    score: Accuracy,
    added: Contributions,
    alone: Sequence[Accuracy],
    groups: Sequence[str],
    confidence: float,
) -> ModelResult:
    """Put the cross-fitted scores and tests in the place of the outer splits'."""
    level, attributes = confidence if model.inference.given else None, model.drops.columns

    def ranking(estimates: Sequence[Estimate], names: pd.Index, shuffles: pd.DataFrame) -> pd.DataFrame:
        table = _tested("importance", estimates, estimates, level).set_axis(names)
        table = table.rename(columns=lambda column: column.removeprefix("importance_"))
        return table.join(
            shuffles[["importance", "sd", "q25", "q75"]].rename(columns={"importance": "shuffled"})
        )

    importance = ranking(added.predictors, attributes.rename("attribute"), model.importance)
    single = _tested("alone", [one.r2 for one in alone], [one.agreement for one in alone], level)
    parts = [importance.iloc[:, :5], single.set_axis(importance.index), importance.iloc[:, 5:]]
    fit = added.fit.p_value if level else np.nan
    performance = with_interval("r2", score.r2, level) | {"r2_sd": model.performance["r2_sd"], "r2_p": fit}
    performance |= with_interval("mae", score.mae, level) | {
        "mae_sd": model.performance["mae_sd"],
        "mae_p": fit,
    }
    return replace(
        model,
        cross_fitted=True,
        performance=pd.Series(performance),
        importance=_ranked(pd.concat(parts, axis=1)),
        group_importance=_ranked(
            ranking(added.groups, pd.Index(groups, name="group"), model.group_importance)
        ),
    )
