"""The correlations that an evenly covered scale would give (the paper's Figure 9)."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mscfast import stats
from mscfast.common.display import Displayed
from mscfast.common.errors import listing
from mscfast.studies.validation.correlations import (
    Correlations,
    correlated,
    interval_table,
    require_properties,
)
from mscfast.studies.validation.sets import Sample
from mscfast.studies.validation.settings import Run, UnsupportedError
from mscfast.studies.validation.words import metric_label


@dataclass(frozen=True, repr=False, eq=False)
class BalancedSampling(Displayed):
    """Balanced correlations of the whole set, against the plain ones of its originals.

    Attributes
    ----------
    table : pandas.DataFrame
        For each metric, the balanced ``rho`` with its interval; ``plain_rho``; the interval of their
        difference; whether that ``differs`` from zero, and whether the sign also ``reverses``.
        It ``clearly_reverses`` if both correlations' own intervals exclude zero too.
    baseline : str
        The set of the plain correlations: the originals, or the whole set if it has no edits.
    span : (float, float)
        The stretch of the scale whose bins were full enough.
    bootstrap : mscfast.stats.Bootstrap
    """

    table: pd.DataFrame
    baseline: str
    span: tuple[float, float]
    bootstrap: stats.Bootstrap
    findings: list[str]

    def _display(self) -> list[str | pd.DataFrame]:
        return [
            *self.findings,
            self.table.set_index("metric")[["rho", "low", "high", "plain_rho", "differs", "reverses"]],
        ]


def assess_balanced_sampling(
    samples: list[Sample], plain: Correlations | None, scale: tuple[float, float], run: Run
) -> BalancedSampling:
    """Weight every bin of the scale equally, and see which correlations change."""
    main, settings = samples[0], run.settings
    qips, rows = require_properties(main), main.measured
    assert plain  # they need only what has just been required
    score = main.source.table["score"].iloc[rows]
    usable = stats.usable_range(score, settings.min_count, bins=settings.bins, scale=scale).iloc[0]
    if usable["bins"] < 2:
        which = "no two neighbouring bins hold" if usable["bins"] else "no bin holds"
        raise UnsupportedError(f"{which} {settings.min_count:,} images with properties")
    result = stats.balanced_spearman(
        qips,
        score,
        bins=settings.bins,
        per_bin=settings.per_bin,
        min_count=settings.min_count,
        scale=scale,
        groups=None if settings.per_bin else main.groups(rows),
        rng=main.source.seed,
        progress=run.stage(main.n_measured),
        **run.resampling,
    )
    baseline = [sample for sample in correlated(samples) if sample.source is main.source][-1].label
    plain_result = plain.bootstraps[baseline]
    change = stats.difference(result, plain_result, paired=not settings.per_bin)
    table = interval_table(result, "rho").assign(
        plain_rho=plain_result.estimate,
        difference_low=change.low,
        difference_high=change.high,
        differs=change.excludes_zero,
        reverses=change.excludes_zero & (np.sign(result.estimate) * np.sign(plain_result.estimate) < 0),
    )
    table["clearly_reverses"] = table["reverses"] & result.excludes_zero & plain_result.excludes_zero
    span = usable["low"], usable["high"]
    return BalancedSampling(
        table, baseline, span, result, [_finding(table, baseline, span, settings.per_bin)]
    )


def _finding(table: pd.DataFrame, baseline: str, span: tuple[float, float], per_bin: int | None) -> str:
    def share(column: str) -> str:
        return f"{table[column].sum()} ({table[column].mean():.0%})" if table[column].any() else "none"

    finding = (
        f"With scores from {span[0]:.3g} to {span[1]:.3g} represented evenly, {share('differs')} of the "
        f"{len(table)} correlations differ from the plain ones of {baseline}, and {share('reverses')} "
        "reverse their sign."
    )
    if table["reverses"].any():
        clear = listing(map(metric_label, table["metric"][table["clearly_reverses"]]), 5)
        finding += f" Both signs are clear in {clear or 'none of them'}."
    if per_bin:
        finding += (
            f" These counts rest on the spread of subsamples of {per_bin:,} a bin, not on confidence "
            "intervals."
        )
    return finding
