"""How evenly the scores cover the scale (the paper's Figure 5)."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from mscfast import stats
from mscfast.common.display import Displayed
from mscfast.studies.validation.sets import Sample
from mscfast.studies.validation.settings import Run
from mscfast.studies.validation.words import enumeration


@dataclass(frozen=True, repr=False, eq=False)
class Balance(Displayed):
    """The balance of each set.

    Attributes
    ----------
    table : pandas.DataFrame
        ``cv`` and ``jsd`` of each set, with basic intervals. Where the sets were scored by different
        methods, rows whose ``basis`` is ``"vote means"`` repeat the comparison.
    differences : pandas.DataFrame
        The same for ``first`` minus ``second``.
    histograms : pandas.DataFrame
        The images of each set in each bin.
    usable_range : pandas.DataFrame
        The longest run of bins with ``min_count`` images each, at every count where that changes.
    """

    table: pd.DataFrame
    differences: pd.DataFrame
    histograms: pd.DataFrame
    usable_range: pd.DataFrame
    findings: list[str]

    def _display(self) -> list[str | pd.DataFrame]:
        return [*self.findings, self.table.set_index(["basis", "set", "statistic"])]


def assess_balance(samples: list[Sample], scale: tuple[float, float], run: Run) -> Balance:
    """Measure each set's distance from a uniform spread, and compare the sets."""
    bins = run.settings.bins
    kinds = {"scores": "score"}
    if len({sample.source.scores.method for sample in samples}) > 1:
        kinds["vote means"] = "vote_mean"
    rows, differences = [], []
    for kind, column in kinds.items():
        results = {
            sample: stats.bootstrap_balance(
                sample.source.table[column].to_numpy(),
                bins=bins,
                scale=scale,
                groups=sample.groups(slice(None)),
                subset=sample.members,
                rng=sample.source.seed,
                **run.resampling,
            )
            for sample in samples
            if column in sample.source.table
        }
        if kind != "scores" and len({sample.source for sample in results}) < 2:
            continue
        for sample, result in results.items():
            rows += [{"basis": kind, "set": sample.label, **row} for row in _rows(result)]
        for first, second in combinations(results, 2):
            change = stats.difference(results[first], results[second], paired=first.source is second.source)
            differences += [
                {"basis": kind, "first": first.label, "second": second.label, **row} for row in _rows(change)
            ]

    histograms, ranges = [], []
    for sample in samples:
        counts, edges = stats.bin_counts(sample.scores, bins=bins, scale=scale)
        histograms.append(
            pd.DataFrame({"set": sample.label, "low": edges[:-1], "high": edges[1:], "images": counts})
        )
        steps = np.union1d(counts[counts > 0], [run.settings.min_count]).tolist()
        ranges.append(stats.usable_range(sample.scores, steps, bins=bins, scale=scale).reset_index())
        ranges[-1].insert(0, "set", sample.label)
    table, usable = pd.DataFrame(rows), pd.concat(ranges, ignore_index=True)
    changes = pd.DataFrame(differences, columns=["basis", "first", "second", *table.columns[2:]])
    findings = [*_evenness(table, changes), _usable(usable, run)]
    return Balance(table, changes, pd.concat(histograms, ignore_index=True), usable, findings)


def _rows(result: stats.Bootstrap) -> list[dict[str, object]]:
    frame = result.to_frame().drop(columns="n_undefined")
    return [
        {"statistic": name, **{str(column): frame.at[name, column] for column in frame}}
        for name in result.names
    ]


def _evenness(table: pd.DataFrame, differences: pd.DataFrame) -> list[str]:
    main, findings = table["set"].iloc[0], []
    for basis, rows in table[table["statistic"] == "jsd"].groupby("basis", sort=False):
        figures = enumeration(f"{row['estimate']:.3f} for {row['set']}" for _, row in rows.iterrows())
        others = differences[
            (differences[["basis", "statistic", "first"]] == [basis, "jsd", main]).all(axis=1)
        ]
        verdicts = np.select(
            [others["high"] < 0, others["low"] > 0],
            ["more even than", "less even than"],
            "not clearly different from",
        )
        compared = enumeration(
            f"{verdict} {enumeration(names)}" for verdict, names in others["second"].groupby(verdicts)
        )
        opening = (
            "The scores' divergence from an even spread, in bits (0 is perfectly even), is"
            if basis == "scores"
            else "The sets were scored by different methods. On plain vote means the divergence is"
        )
        findings.append(f"{opening} {figures}" + (f": {main} is {compared}." if compared else "."))
    return findings


def _usable(usable: pd.DataFrame, run: Run) -> str:
    least, bins = run.settings.min_count, run.settings.bins
    runs = usable[usable["min_count"] == least]
    if not runs["bins"].any():
        return f"None of the {bins} bins of the scale holds {least:,} images."
    spans = enumeration(
        f"{row['bins']} for {row['set']}"
        + (f" (scores {row['low']:.3g} to {row['high']:.3g})" if row["bins"] else "")
        for _, row in runs.iterrows()
    )
    return f"Of the {bins} bins of the scale, the most in a row that hold {least:,} images each are {spans}."
