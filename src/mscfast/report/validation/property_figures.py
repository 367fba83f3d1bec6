"""Figures of the image properties: their correlations with the score, and their stereotypy."""

from math import ceil

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from mscfast.report import style
from mscfast.report.validation.look import CATEGORY_COLOURS, Look, new_figure, set_looks, short, short_metric
from mscfast.report.validation.scatter import density_scatter
from mscfast.stats.density import Curves
from mscfast.studies import Validation
from mscfast.studies.validation.balanced import BalancedSampling
from mscfast.studies.validation.correlations import Correlations
from mscfast.studies.validation.stereotypy import Stereotypy
from mscfast.studies.validation.words import p_value, signed

VIOLINS_PER_FIGURE = 15

_VIOLINS_ACROSS = 5
_VIOLIN_POINTS = 120
_PAPERS_EXAMPLES = ["std_value", "rms_contrast", "lightness_entropy"]
_SCATTERS_ACROSS = 4


def _forest(
    result: Validation, metrics: list[str], series: int, columns: list[str]
) -> tuple[Figure, Axes, Axes]:
    """Return a figure with a row for each metric: axes for the correlations, and for columns of marks."""
    figure = new_figure(result, 1.3 + 1.1 * bool(columns) + len(metrics) * (0.12 + 0.04 * series))
    main, marks = figure.subplots(1, 2, width_ratios=(14, min(len(columns), 8) or 0.01))
    for axes in (main, marks):
        axes.set_ylim(len(metrics) - 0.5, -0.5)
        axes.tick_params(axis="y", length=0)
        axes.spines["left"].set_visible(False)
        for row in range(0, len(metrics), 2):
            axes.axhspan(row - 0.5, row + 0.5, color="#f3f3f3", lw=0, zorder=0)
    main.set_yticks(range(len(metrics)), [*map(short_metric, metrics)], size=8)
    main.axvline(0, color=style.INK, lw=0.7)
    main.set_xlabel("Spearman's ρ with the score")
    main.set_axisbelow(True)
    main.grid(axis="x")
    main.tick_params(top=len(metrics) > 20, labeltop=len(metrics) > 20)
    marks.set(yticks=[], xlim=(-0.5, max(len(columns), 1) - 0.5), visible=bool(columns))
    marks.set_xticks(range(len(columns)), columns, rotation=90, size=8)
    marks.tick_params(length=0)
    marks.spines["bottom"].set_visible(False)
    return figure, main, marks


def _intervals(axes: Axes, table: pd.DataFrame, rows: np.ndarray, look: Look, label: str) -> Line2D:
    axes.hlines(rows, table["low"], table["high"], color=look.colour, lw=1.2)
    return axes.plot(table["rho"], rows, ls="", marker=look.marker, ms=3.5, color=look.colour, label=label)[0]


def _by_rho(table: pd.DataFrame) -> list[str]:
    return table.sort_values("rho", ascending=False)["metric"].tolist()


def _of_set(correlations: Correlations, label: str) -> pd.DataFrame:
    return correlations.table[correlations.table["set"] == label]


def correlation_figure(result: Validation, correlations: Correlations) -> Figure:
    """Draw the paper's Figure 7."""
    looks, labels = set_looks(result), list(correlations.bootstraps)
    metrics = _by_rho(_of_set(correlations, labels[0]))
    own = [sample.label for sample in result.samples if sample.source is result.sources[0]]
    differences = correlations.differences[correlations.differences["first"].isin(own)]
    pairs = list(differences.groupby(["first", "second"], sort=False))
    headings = [f"{short(str(first))}\nvs {short(str(second))}" for (first, second), _ in pairs]
    figure, main, marks = _forest(result, metrics, len(labels), headings)
    row_of = pd.Series(np.arange(len(metrics)), metrics)
    handles = []
    for place, label in enumerate(labels):
        table = _of_set(correlations, label)
        rows = row_of[table["metric"]].to_numpy() + 0.8 * ((place + 0.5) / len(labels) - 0.5)
        handles.append(_intervals(main, table, rows, looks[label], short(label)))
    for column, (_, pair) in enumerate(pairs):
        for winner, won in pair[pair["stronger"] != ""].groupby("stronger"):
            colour, marker = looks[str(winner)]
            marks.plot([column] * len(won), row_of[won["metric"]], ls="", marker=marker, ms=5, color=colour)
    marks.set_title("Stronger", size=8)
    figure.legend(handles=handles, loc="outside upper center", ncols=min(len(handles), 4), markerscale=1.6)
    return figure


def balanced_figure(result: Validation, correlations: Correlations, balanced: BalancedSampling) -> Figure:
    """Draw the paper's Figure 9."""
    metrics = _by_rho(balanced.table)
    table = balanced.table.set_index("metric").loc[metrics]
    plain = _of_set(correlations, balanced.baseline).set_index("metric").loc[metrics]
    verdicts = ["differs", "reverses"]
    headings = [f"{verdict.capitalize()}\n{table[verdict].sum()} of {len(table)}" for verdict in verdicts]
    figure, main, marks = _forest(result, metrics, 2, headings)
    rows = np.arange(len(metrics))
    handles = [
        _intervals(
            main, table, rows - 0.2, Look(style.INK, "D"), f"{short(result.samples[0].label)}, balanced"
        ),
        _intervals(
            main,
            plain,
            rows + 0.2,
            set_looks(result)[balanced.baseline],
            f"{short(balanced.baseline)}, plain",
        ),
    ]
    for column, (verdict, marker, colour) in enumerate(
        zip(verdicts, "*o", (style.INK, style.VERMILION), strict=True)
    ):
        marks.plot(
            [column] * table[verdict].sum(), rows[table[verdict]], ls="", marker=marker, ms=6, color=colour
        )
    figure.legend(handles=handles, loc="outside upper center", ncols=2, markerscale=1.6)
    return figure


def example_metrics(result: Validation, correlations: Correlations) -> list[str]:
    """Return the paper's three properties for the MSC set, and the three strongest for any other."""
    table = _of_set(correlations, result.samples[0].label).dropna(subset="rho")
    if result.sources[0].scores.layout.kind == "msc" and set(_PAPERS_EXAMPLES) <= set(table["metric"]):
        return _PAPERS_EXAMPLES
    return table.sort_values("rho", key=abs, ascending=False)["metric"].head(3).tolist()


def scatter_figure(result: Validation, correlations: Correlations, metrics: list[str]) -> Figure:
    """Draw the paper's Figure 8: a row for each metric, and a column for each of the first few sets."""
    samples = [sample for sample in result.samples if sample.label in correlations.bootstraps][
        :_SCATTERS_ACROSS
    ]
    figure = new_figure(result, 1.1 + 2.2 * len(metrics), width=min(style.WIDTH, 0.8 + 3.2 * len(samples)))
    heights = [1] + [4] * len(metrics)
    panels = figure.subplots(
        len(heights),
        len(samples),
        squeeze=False,
        sharex=True,
        sharey="row",
        height_ratios=heights,
        gridspec_kw={"hspace": 0.06},
    )
    for (top, *column), sample in zip(panels.T, samples, strict=True):
        assert sample.source.qips is not None
        table = _of_set(correlations, sample.label).set_index("metric").dropna(subset="rho")
        inside = sample.members[sample.measured]
        scores = sample.source.table["score"].to_numpy()[sample.measured][inside]
        top.stairs(
            *np.histogram(scores, result.settings.bins, result.scale, density=True),
            fill=True,
            color="#bbbbbb",
        )
        top.set(title=f"{short(sample.label, 24)} (n = {len(scores):,})", yticks=[], xlim=result.scale)
        top.spines["left"].set_visible(False)
        column[-1].set_xlabel("Score")
        for axes, metric in zip(column, metrics, strict=True):
            if metric not in table.index:
                axes.set_title("No values", size=8)
                continue
            values = sample.source.qips[metric].to_numpy()[inside]
            x, y, row = scores[~np.isnan(values)], values[~np.isnan(values)], table.loc[metric].to_dict()
            density_scatter(axes, x, y)
            ends = np.array([x.min(), x.max()])
            axes.plot(
                ends, y.mean() + np.cov(x, y)[0, 1] / x.var(ddof=1) * (ends - x.mean()), color="black", lw=1.2
            )
            axes.set_title(
                f"ρ = {signed(row['rho'])}, R² = {row['r_squared']:.2f}, {p_value(row['p_adjusted'])}", size=8
            )
    for axes, metric in zip(panels[1:, 0], metrics, strict=True):
        axes.set_ylabel(short_metric(metric, 24))
    figure.align_ylabels()
    return figure


def violin_figure(result: Validation, stereotypy: Stereotypy, start: int) -> Figure:
    """Draw one of the paper's Figures 10 to 12, from the metric at ``start``."""
    table = stereotypy.table.iloc[start : start + VIOLINS_PER_FIGURE]
    height = ceil(len(table) / _VIOLINS_ACROSS)
    figure = new_figure(result, 0.5 + 2.05 * height)
    grid = figure.add_gridspec(height, _VIOLINS_ACROSS, hspace=0.08)
    colours = CATEGORY_COLOURS["original"], CATEGORY_COLOURS[stereotypy.category]
    for place, (_, row) in enumerate(table.iterrows()):
        axes = figure.add_subplot(grid[divmod(place, _VIOLINS_ACROSS)])
        axes.spines["bottom"].set_visible(False)
        axes.set(xticks=[], xlim=(-0.55, 1.55))
        curves = stereotypy.densities.curves[start + place]
        figures = (
            f"OVL {row['overlap']:.2f}, JSD {row['divergence']:.3f}" if curves else "constant in a group"
        )
        axes.set_title(f"{short_metric(row['metric'], 22)}\n{figures}", size=8, y=1.0)
        _violins(axes, curves, [group[row["metric"]] for group in stereotypy.groups], colours)
    labels = f"Originals scoring {stereotypy.low_score:g} or less", stereotypy.category.capitalize()
    handles = [Patch(color=colour, label=label) for colour, label in zip(colours, labels, strict=True)]
    figure.legend(handles=handles, loc="outside upper center", ncols=2)
    return figure


def _violins(
    axes: Axes, curves: Curves | None, groups: list["pd.Series[float]"], colours: tuple[str, str]
) -> None:
    """Draw two densities on one scale, each cut at its group's extremes."""
    for centre, (group, colour) in enumerate(zip(groups, colours, strict=True)):
        if curves:
            values = np.linspace(group.min(), group.max(), _VIOLIN_POINTS)
            density = np.interp(values, curves.grid, (curves.a, curves.b)[centre])
            half = 0.47 * density / max(curves.a.max(), curves.b.max())
            axes.fill_betweenx(values, centre - half, centre + half, color=colour, lw=0.4)
        axes.plot(centre, group.quantile(0.5), "o", ms=3.5, mfc="white", mec=style.INK, mew=0.7)
    axes.locator_params(axis="y", nbins=5)
    axes.tick_params(labelsize=7)
    axes.yaxis.set_major_formatter(lambda value, _place: f"{value:.6g}".replace("-", "−"))
