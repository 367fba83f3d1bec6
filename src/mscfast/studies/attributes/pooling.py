"""A model's outer splits, pooled into scores, a ranking and p-values."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mscfast import stats
from mscfast.common.checks import Floats
from mscfast.common.display import Displayed
from mscfast.studies.attributes.nested import Analysis, Outcome
from mscfast.studies.attributes.splits import Inference


@dataclass(frozen=True, repr=False)
class ModelResult(Displayed):
    """One model over all outer splits.

    Attributes
    ----------
    name, split, generalises_to : str
        The model, the way the table was split, and what the test scores hold for.
    inference : Inference
        Whether there are p-values (``given``), their ``scope``, and any ``caveat``.
    performance : Series
        ``r2`` and ``mae``, each with its ``_sd`` over the splits and its ``_p`` from the fit test.
    importance, group_importance : DataFrame
        By attribute or group, most important first: the mean drop in test R² (``importance``), its ``sd``
        and quartiles over the splits, ``p_value`` and ``p_holm``.
    drops : DataFrame
        Each split's mean drop in R², splits × attributes.
    splits : DataFrame
        Each split's sizes, scores and tuned settings.
    """

    name: str
    split: str
    generalises_to: str
    inference: Inference
    performance: "pd.Series[float]"
    importance: pd.DataFrame
    group_importance: pd.DataFrame
    drops: pd.DataFrame
    splits: pd.DataFrame

    def _display(self) -> list[str | pd.DataFrame]:
        scores = self.performance.dropna().to_frame("").T
        title = f"{self.name}, tested on {self.generalises_to}"
        return [title, scores, self.importance.dropna(axis=1, how="all")]


def pooled_pvalue(as_good: Sequence[object], shuffles: int) -> Floats:
    """Return (1 + shuffles at least as good) / (1 + shuffles), counted over all splits.

    Splits share rows. This is their mean p-value, which does not shrink as more splits are drawn.
    """
    counts = np.array(as_good, dtype=np.float64)
    return np.asarray((1 + counts.sum(axis=0)) / (1 + len(counts) * shuffles))


def _ranking(drops: pd.DataFrame, pvalues: Floats, label: str) -> pd.DataFrame:
    columns = {
        "importance": drops.mean(),
        "sd": drops.std(),
        "q25": drops.quantile(0.25),
        "q75": drops.quantile(0.75),
        "p_value": pvalues,
        "p_holm": stats.holm(pvalues) if len(pvalues) else pvalues,
    }
    return pd.DataFrame(columns).rename_axis(label).sort_values("importance", ascending=False, kind="stable")


def pool(
    name: str,
    analysis: Analysis,
    outcomes: Sequence[Outcome],
    predictors: Sequence[str],
    inference: Inference,
) -> ModelResult:
    """Pool one model's outcomes."""
    effort, count = analysis.effort, len(predictors)
    splits = pd.DataFrame(
        [{key: one[key] for key in ("n_train", "n_test", "r2", "mae")} | one["settings"] for one in outcomes]
    )
    performance = {}
    for score in ("r2", "mae"):
        as_good = [outcome.get(f"{score}_as_good", np.nan) for outcome in outcomes]
        performance[score], performance[f"{score}_sd"] = splits[score].mean(), splits[score].std()
        performance[f"{score}_p"] = float(pooled_pvalue(as_good, effort.fit_shuffles))

    names = [*predictors, *analysis.design.shuffled_together]
    drops = pd.DataFrame([outcome["importance"] for outcome in outcomes], columns=names)
    pvalues = pooled_pvalue([outcome["shuffles_as_good"] for outcome in outcomes], effort.shuffles)
    if not inference.given:
        pvalues[:] = np.nan
    return ModelResult(
        name=name,
        split=analysis.scheme.name,
        generalises_to=analysis.scheme.generalises_to,
        inference=inference,
        performance=pd.Series(performance),
        importance=_ranking(drops.iloc[:, :count], pvalues[:count], "attribute"),
        group_importance=_ranking(drops.iloc[:, count:], pvalues[count:], "group"),
        drops=drops.iloc[:, :count].rename_axis("split"),
        splits=splits.rename_axis("split"),
    )
