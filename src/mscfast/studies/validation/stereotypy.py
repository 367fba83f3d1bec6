"""Whether uglified images resemble those that are ugly by nature (the paper's Figures 10 to 12)."""

from dataclasses import dataclass

import pandas as pd

from mscfast import stats
from mscfast.common.display import Displayed
from mscfast.studies.validation.correlations import require_properties
from mscfast.studies.validation.sets import Sample
from mscfast.studies.validation.settings import UnsupportedError
from mscfast.studies.validation.words import metric_label

_LOW_SHARE = 0.4  # the paper's 2.5, on its scale of 0.5 to 5.5
_LEAST = 5
_FEW = 50


@dataclass(frozen=True, repr=False, eq=False)
class Stereotypy(Displayed):
    """The likeness, in each property, of low-scoring originals and uglified images.

    Attributes
    ----------
    table : pandas.DataFrame
        For each metric, the ``overlap`` and the Jensen–Shannon ``divergence`` of the two densities.
    low_score : float
        The highest score of the originals that were taken.
    category : str
        ``"uglified"``, or ``"auto-uglified"`` in a set with too few of those.
    densities : mscfast.stats.Overlap
    groups : (DataFrame, DataFrame)
        The properties of those originals, and of those edits.
    """

    table: pd.DataFrame
    low_score: float
    category: str
    densities: stats.Overlap
    groups: tuple[pd.DataFrame, pd.DataFrame]
    findings: list[str]

    def _display(self) -> list[str | pd.DataFrame]:
        return [*self.findings, self.table.set_index("metric")]


def assess_stereotypy(main: Sample, scale: tuple[float, float], low_score: float | None) -> Stereotypy:
    """Compare the two groups' densities."""
    qips = require_properties(main)
    table = main.source.table.iloc[main.measured]
    low_score = scale[0] + _LOW_SHARE * (scale[1] - scale[0]) if low_score is None else low_score
    enough = [name for name in ("uglified", "auto-uglified") if (table["category"] == name).sum() >= _LEAST]
    if not enough:
        raise UnsupportedError(f"fewer than {_LEAST} uglified images have properties")
    originals = qips[(table["category"] == "original") & (table["score"] <= low_score)]
    if len(originals) < _LEAST:
        raise UnsupportedError(f"fewer than {_LEAST} originals with properties score {low_score:g} or less")
    edits = qips[table["category"] == enough[0]]
    densities = stats.density_overlap(originals, edits)
    figures = densities.to_frame().rename(columns={"n_a": "n_originals", "n_b": "n_edits"})
    if figures["overlap"].isna().all():
        raise UnsupportedError("every property is constant in one of the two groups")

    def summary(column: str) -> str:
        values = figures[column].dropna()
        return f"{values.mean():#.2g}" + (f" (SD {values.std():#.2g})" if len(values) > 1 else "")

    finding = (
        f"The {len(edits):,} {enough[0]} images and the {len(originals):,} originals that score "
        f"{low_score:g} or less have a mean overlap of {summary('overlap')} in their properties, where 1 is "
        f"identical, and a mean divergence of {summary('divergence')}. They overlap least in "
        f"{metric_label(str(figures['overlap'].idxmin()))} ({figures['overlap'].min():.2f})."
    )
    if min(len(edits), len(originals)) < _FEW:
        finding += " Groups this small differ by chance, so the overlap is understated."
    return Stereotypy(
        figures.rename_axis("metric").reset_index(),
        low_score,
        enough[0],
        densities,
        (originals, edits),
        [finding],
    )
