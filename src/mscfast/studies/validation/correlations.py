"""How each image property goes with the score, in each set (the paper's Figures 7 and 8)."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import stdtr

from mscfast import stats
from mscfast.common.display import Displayed
from mscfast.studies.validation.sets import Sample
from mscfast.studies.validation.settings import LEAST_IMAGES, Run, UnsupportedError
from mscfast.studies.validation.words import enumeration, metric_label, signed

_STRONGEST = 3


@dataclass(frozen=True, repr=False, eq=False)
class Correlations(Displayed):
    """Spearman's ρ of each property with the score.

    Attributes
    ----------
    table : pandas.DataFrame
        For each set and metric, ``rho`` with its interval, and whether that excludes zero. ``r_squared`` is
        that of a straight line. ``p_adjusted`` is Bonferroni's, and takes the images to be independent.
    differences : pandas.DataFrame
        For each pair of sets and metric, |ρ| of ``first`` minus that of ``second`` with its interval, and
        which set is ``stronger``, if either.
    bootstraps : dict
        Each set's `mscfast.stats.Bootstrap`, with its resamples.
    """

    table: pd.DataFrame
    differences: pd.DataFrame
    bootstraps: dict[str, stats.Bootstrap]
    findings: list[str]

    def _display(self) -> list[str | pd.DataFrame]:
        return [*self.findings, self.table.pivot_table("rho", "metric", "set", sort=False)]


def correlated(samples: list[Sample]) -> list[Sample]:
    """Return the sets that have enough measured images, provided that the main one does."""
    enough = [sample for sample in samples if sample.n_measured >= LEAST_IMAGES]
    return enough if samples[0] in enough else []


def require_properties(main: Sample) -> pd.DataFrame:
    """Return the main set's image properties, or decline an analysis that needs them."""
    if main.source.qips is None:
        raise UnsupportedError("there are no image properties")
    if main.n_measured < LEAST_IMAGES:
        raise UnsupportedError(f"fewer than {LEAST_IMAGES} rated images have image properties")
    return main.source.qips


def interval_table(result: stats.Bootstrap, estimate: str) -> pd.DataFrame:
    """Return a bootstrap's figures, with the columns ``metric`` and ``estimate`` under that name."""
    return result.to_frame().rename(columns={"estimate": estimate}).rename_axis("metric").reset_index()


def assess_correlations(samples: list[Sample], run: Run) -> Correlations:
    """Bootstrap every set's correlations, and compare their strengths."""
    require_properties(samples[0])
    results, tables = {}, []
    for sample in correlated(samples):
        rows, qips = sample.measured, require_properties(sample)
        score = sample.source.table["score"].iloc[rows]
        results[sample] = result = stats.bootstrap_spearman(
            qips,
            score,
            groups=sample.groups(rows),
            subset=sample.members[rows],
            rng=sample.source.seed,
            progress=run.stage(sample.n_measured),
            **run.resampling,
        )
        with np.errstate(invalid="ignore", divide="ignore"):
            pearson = qips.corrwith(score.where(sample.members[rows])).to_numpy()
            freedom = result.n - 2
            t = np.abs(result.estimate) * np.sqrt(freedom / (1 - result.estimate**2).clip(min=0))
        table = interval_table(result, "rho").assign(
            significant=result.excludes_zero,
            r_squared=np.where(np.isnan(result.estimate), np.nan, pearson**2),
            p_adjusted=np.minimum(2 * stdtr(freedom, -t) * len(result.names), 1),
        )
        table.insert(0, "set", sample.label)
        tables.append(table)

    differences, tallies = [], []
    for first, second in combinations(results, 2):
        if not set(results[first].names) & set(results[second].names):
            continue
        change = stats.difference(
            results[first], results[second], paired=first.source is second.source, strength=True
        )
        stronger = np.select([change.low > 0, change.high < 0], [first.label, second.label], "")
        table = interval_table(change, "difference").drop(columns="n")
        differences.append(table.assign(first=first.label, second=second.label, stronger=stronger))
        if first.source is samples[0].source:
            tallies.append(
                f"Against {second.label}, {(change.low > 0).sum()} of {len(table)} correlations are "
                f"stronger in {first.label} and {(change.high < 0).sum()} weaker."
            )
    columns = [
        "first",
        "second",
        "metric",
        "difference",
        "low",
        "high",
        "stronger",
        "n_undefined",
        "n_beyond",
    ]
    return Correlations(
        pd.concat(tables, ignore_index=True),
        pd.concat(differences, ignore_index=True)[columns] if differences else pd.DataFrame(columns=columns),
        {sample.label: result for sample, result in results.items()},
        [_strongest(tables[0]), *filter(None, [" ".join(tallies)])],
    )


def _strongest(table: pd.DataFrame) -> str:
    found = table[table["significant"]].sort_values("rho", key=abs, ascending=False)
    opening = f"In {table['set'].iloc[0]} ({table['n'].max():,} images with properties),"
    if found.empty:
        return f"{opening} none of the {len(table)} properties clearly goes with the score."
    named = enumeration(
        f"{metric_label(row['metric'])} (ρ = {signed(row['rho'])})"
        for _, row in found.head(_STRONGEST).iterrows()
    )
    return (
        f"{opening} the score goes with {len(found)} of {len(table)} properties, most strongly with {named}."
    )
