"""Ordinary regression, for a table with a row for each item."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mscfast.common.display import Result
from mscfast.studies.attributes.linear_models import LinearModels, with_t_tests
from mscfast.studies.attributes.scheme import missing_grouping


@dataclass(frozen=True, repr=False)
class Regression(Result):
    """Least squares on the standardised attributes.

    Attributes
    ----------
    coefficients : DataFrame
        ``estimate`` by attribute and, unless a grouping is missing, its tests as in `LinearResult.fixed`.
    r2, r2_adjusted : float
    by_scene : bool
        Whether the standard errors are clustered by scene.
    """

    coefficients: pd.DataFrame
    r2: float
    r2_adjusted: float
    by_scene: bool

    def to_frame(self) -> pd.DataFrame:
        """Return `coefficients`."""
        return self.coefficients.copy()


def fit_regression(models: LinearModels) -> Regression:
    """Fit the regression. Edits of one picture are not independent, so scenes get a sandwich estimator."""
    design, model = models.design, models.fit({}, *models.terms)
    table = model.fixed[["estimate", "std_error", "df"]].copy()
    if scene := design.groupings.get("scene"):
        x = np.column_stack([np.ones(len(design.y)), models.table[list(models.names)]])
        moves = (
            pd.DataFrame(np.linalg.pinv(x).T * model.residuals.to_numpy()[:, None]).groupby(scene.codes).sum()
        )
        correction = len(moves) / (len(moves) - 1) * (len(x) - 1) / (len(x) - x.shape[1])
        table = table.assign(
            std_error=np.sqrt(correction * np.square(moves).sum()).to_numpy(), df=len(moves) - 1
        )
    table = table[["estimate"]] if missing_grouping(design) else with_t_tests(table, models.confidence)
    coefficients = table.rename(index=models.names).rename_axis("attribute")
    return Regression(coefficients, model.r2_marginal, model.r2_adjusted, scene is not None)
