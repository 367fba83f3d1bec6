"""Whether edits moved the scores as they were meant to (the paper's Figures 4 and 6)."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from scipy.stats import mannwhitneyu, wilcoxon

from mscfast.common.checks import Floats
from mscfast.common.display import Displayed
from mscfast.ratings import CATEGORIES
from mscfast.studies.validation.sets import RatedSet
from mscfast.studies.validation.settings import UnsupportedError
from mscfast.studies.validation.words import p_value

Aim = Literal["less", "greater"]
AIMS: dict[str, Aim] = {"uglified": "less", "auto-uglified": "less", "beautified": "greater"}

_EXACT_BELOW = 50  # as in R's wilcox.test, where there are no ties


@dataclass(frozen=True, repr=False, eq=False)
class Manipulations(Displayed):
    """The effect of each kind of edit.

    Attributes
    ----------
    categories : pandas.DataFrame
        The number, mean, SD and median of the scores in each category.
    table : pandas.DataFrame
        One-sided tests in the direction of the edit's aim: Mann–Whitney's ``W`` against all originals, and
        the signed-rank ``V`` on the edits whose own original is in the set. Adjustment is Bonferroni's.
    pairs : pandas.DataFrame
        Each of those edits' ``score``, beside that of its ``original``.
    """

    categories: pd.DataFrame
    table: pd.DataFrame
    pairs: pd.DataFrame
    findings: list[str]

    def _display(self) -> list[str | pd.DataFrame]:
        return [*self.findings, self.table.set_index("category")]


def assess_manipulations(rated: RatedSet, confidence: float) -> Manipulations:
    """Test each kind of edit against the originals."""
    table, originals = rated.table, rated.of_category("original")
    edits = table[table["category"].isin(AIMS)]
    if edits.empty:
        raise UnsupportedError("no image is marked as an edit")
    if originals.empty:
        raise UnsupportedError("there are no originals to compare the edits with")
    own_original = edits["scene"].map(originals.groupby("scene")["score"].mean())
    pairs = (
        edits[["image", "category", "score"]].assign(original=own_original).dropna().reset_index(drop=True)
    )

    rows = []
    for category, aim in AIMS.items():
        if len(scores := rated.of_category(category)["score"].to_numpy()):
            paired = pairs[pairs["category"] == category]
            rows.append(
                {"category": category, "alternative": aim, "n": len(scores)}
                | _rank_sum(scores, originals["score"].to_numpy(), aim)
                | _signed_rank((paired["score"] - paired["original"]).to_numpy(), aim)
            )
    tests = pd.DataFrame(rows)
    for column in ("p", "paired_p"):
        adjusted = (tests[column] * tests[column].count()).clip(upper=1)
        tests.insert(list(tests.columns).index(column) + 1, f"{column}_adjusted", adjusted)
    categories = table.groupby("category")["score"].agg(n="size", mean="mean", sd="std", median="median")
    categories = categories.loc[[name for name in CATEGORIES if name in categories.index]]
    findings = [_finding(test, categories["median"], 1 - confidence) for _, test in tests.iterrows()]
    return Manipulations(categories.reset_index(), tests, pairs, findings)


def _has_ties(values: Floats) -> bool:
    return len(np.unique(values)) < len(values)


def _rank_sum(edits: Floats, originals: Floats, aim: Aim) -> dict[str, object]:
    exact = max(len(edits), len(originals)) < _EXACT_BELOW and not _has_ties(np.append(edits, originals))
    test = mannwhitneyu(edits, originals, alternative=aim, method="exact" if exact else "asymptotic")
    return {"W": float(test.statistic), "p": float(test.pvalue)}


def _signed_rank(changes: Floats, aim: Aim) -> dict[str, object]:
    statistic = p = np.nan
    if changes.any():
        exact = len(changes) < _EXACT_BELOW and changes.all() and not _has_ties(np.abs(changes))
        test = wilcoxon(changes, alternative=aim, correction=True, method="exact" if exact else "approx")
        statistic, p = float(test.statistic), float(test.pvalue)
    return {
        "pairs": len(changes),
        "median_change": np.median(changes) if len(changes) else np.nan,
        "moved_as_aimed": int(np.sum(changes < 0 if aim == "less" else changes > 0)),
        "V": statistic,
        "paired_p": p,
    }


def _finding(test: "pd.Series", medians: "pd.Series[float]", alpha: float) -> str:
    direction = "lower" if test["alternative"] == "less" else "higher"
    verdict = f"score {direction}" if test["p_adjusted"] <= alpha else f"do not clearly score {direction}"
    finding = (
        f"{test['category'].capitalize()} images (n = {test['n']:,}) {verdict} than originals: median "
        f"{medians[test['category']]:.2f} against {medians['original']:.2f} (W = {test['W']:,.10g}, "
        f"adjusted {p_value(test['p_adjusted'])})."
    )
    if pd.notna(test["paired_p"]):
        finding += (
            f" Of the {test['pairs']:,} whose original is in the set, {test['moved_as_aimed']:,} score "
            f"{direction} than it (signed-rank test, adjusted {p_value(test['paired_p_adjusted'])})."
        )
    return finding
