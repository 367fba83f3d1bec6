"""What the attribute study returns."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from mscfast.common.display import Displayed
from mscfast.studies.attributes.design import Design
from mscfast.studies.attributes.exploration import Exploration
from mscfast.studies.attributes.linear import LinearResult
from mscfast.studies.attributes.nested import Analysis
from mscfast.studies.attributes.pooling import ModelResult
from mscfast.studies.attributes.splits import Split


@dataclass(frozen=True, repr=False)
class AttributeStudy(Displayed):
    """The result of `explain_ratings`.

    Attributes
    ----------
    findings, dropped : tuple of str
        The result in plain sentences, and what was left out and why.
    notice : str
        For simulated data, a sentence that says so. Otherwise empty.
    models : dict of ModelResult
        "plain" has the attributes alone. With a rater or factor there are also "given", which has them as
        predictors, and "mixed", the mixed-effects forest.
    dependence : dict of DataFrame
        The plain model's partial dependence on its six most important attributes: splits × values.
    linear : LinearResult or None
        The linear mixed model.
    exploration : Exploration
    settings : dict
    """

    findings: tuple[str, ...]
    dropped: tuple[str, ...]
    notice: str
    models: Mapping[str, ModelResult]
    dependence: Mapping[str, pd.DataFrame]
    linear: LinearResult | None
    exploration: Exploration
    settings: Mapping[str, object]
    analysis: Analysis

    @property
    def design(self) -> Design:
        """The complete rows that were used: ``x``, ``y``, ``attributes``, ``groupings``."""
        return self.analysis.design

    @property
    def importance(self) -> pd.DataFrame:
        """The plain model's ranking of the attributes, with their spread and p-values."""
        return self.models["plain"].importance

    @property
    def performance(self) -> pd.DataFrame:
        """Each model's R² and MAE, with their spread and p-values."""
        return pd.DataFrame({key: model.performance for key, model in self.models.items()}).T

    @property
    def rankings(self) -> pd.DataFrame:
        """Each model's importance and rank of every attribute, side by side."""
        columns: dict[str, pd.Series[float]] = {}
        for key, model in self.models.items():
            values = model.importance["importance"].loc[self.importance.index]
            columns |= {key: values, f"{key}_rank": values.rank(ascending=False, method="min").astype(int)}
        return pd.DataFrame(columns)

    def outer_split(self, index: int) -> Split:
        """Return the ``train`` and ``test`` rows of one of the plain model's splits, as rows of `design`."""
        return self.analysis.outer_split(index)

    def _display(self) -> list[str | pd.DataFrame]:
        tables = (self.performance, self.importance)
        return [*filter(None, [self.notice]), *self.findings, *(t.dropna(axis=1, how="all") for t in tables)]
