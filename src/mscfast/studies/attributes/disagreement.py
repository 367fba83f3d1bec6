"""Where the forest and the linear model give an attribute different verdicts, and the likely reason."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from mscfast.studies.attributes.design import Design
from mscfast.studies.attributes.linear import LinearResult
from mscfast.studies.attributes.models import ALPHA

_STRAIGHT = 0.75  # the least share of a curve's variance that a line must hold
_COLLINEAR = 4  # a VIF from which the others hold three quarters of an attribute's variance


def _line_through(design: Design, name: str, curves: pd.DataFrame) -> float:
    """Return the correlation of an attribute with its mean partial dependence, over the table's values."""
    values = design.values[:, design.attributes.index(name)]
    curve = np.interp(values, curves.columns.to_numpy(np.float64), curves.mean().to_numpy())
    return float(np.corrcoef(values, curve)[0, 1]) if np.ptp(curve) else 0.0


def disagreements(
    design: Design,
    importance: pd.DataFrame,
    linear: LinearResult | None,
    dependence: Mapping[str, pd.DataFrame],
) -> pd.DataFrame:
    """Return the ``reason`` by attribute, with who ``finds`` it: "forest", "linear" or "both".

    The forest alone finds an effect that is "curved", that is "shared" with collinear attributes, or that is
    "uneven" over the rows. The linear model alone finds one that is "collinear", or "small" and straight.
    Both can find one in "opposite" directions.
    """
    rows, fixed = {}, pd.DataFrame() if linear is None else linear.fixed
    for name in importance.index.intersection(fixed.index, sort=False) if "p_holm" in fixed else ():
        in_forest, in_linear = (bool(table.loc[name, "p_holm"] <= ALPHA) for table in (importance, fixed))
        line = _line_through(design, name, dependence[name]) if name in dependence else np.nan
        is_collinear = fixed.loc[name, "vif"] >= _COLLINEAR
        if in_forest and not in_linear:
            rows[name] = "forest", "curved" if line**2 < _STRAIGHT else "shared" if is_collinear else "uneven"
        elif in_linear and not in_forest and importance["p_holm"].notna().any():
            rows[name] = "linear", "collinear" if is_collinear else "small"
        elif in_forest and line * fixed.loc[name, "estimate"] < 0:
            rows[name] = "both", "opposite"
    return pd.DataFrame.from_dict(rows, "index", columns=["finds", "reason"]).rename_axis("attribute")
