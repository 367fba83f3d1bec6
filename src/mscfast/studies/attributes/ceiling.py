"""The R² that the reliability of the ratings allows."""

from mscfast.studies.attributes.design import Design


def ceilings(design: Design, workers: int | None) -> dict[str, float]:
    """Return the largest R² that any attributes of the design's kind could reach."""
    if design.error_variance is not None:
        return {"rows": max(0.0, 1 - design.error_variance / design.y.var(ddof=1))}
    return {}
