"""The R² that the reliability of the ratings allows."""

import numpy as np

from mscfast.studies.agreement.study import TooFewRatingsError, reliability
from mscfast.studies.attributes.design import Design
from mscfast.studies.attributes.reading import Inputs


def ceilings(inputs: Inputs, design: Design, workers: int | None) -> dict[str, float]:
    """Return the largest R² that properties of the item could reach, for the "rows" and the "item_means".

    Attributes that each rater judges have no such ceiling: they can share the rater's taste, and even the
    moment's mood.
    """
    if design.error_variance is not None:
        return {"rows": max(0.0, float(1 - design.error_variance / design.y.var(ddof=1)))}
    if design.case_of is None:
        return {}
    used = np.zeros(len(inputs.trials), np.bool_)
    used[design.trial_rows] = True
    try:
        measures = reliability(inputs.trials.take(used), workers=workers).table["estimate"]
    except TooFewRatingsError:
        return {}
    names = {"rows": "share_picture", "item_means": "ceiling_r2"}
    return {key: float(measures[name]) for key, name in names.items() if name in measures}
