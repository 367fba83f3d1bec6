"""Fixed effects: from columns to a model matrix, and from that to an orthonormal basis."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy.linalg

from mscfast.common.checks import Floats, float_array
from mscfast.common.errors import InputError, listing

INTERCEPT = "(Intercept)"
MAX_FIXED = 2_000
_NUMBERS = ("integer", "floating", "mixed-integer-float", "decimal", "boolean", "empty")
_COLLINEAR = 1e-7  # the share of a column's length that must lie outside the span of earlier ones


class Predictor(NamedTuple):
    """A numeric column, or a factor with its levels, of which the first is the baseline."""

    name: str
    levels: "pd.Index[Any] | None"

    def labels(self) -> list[str]:
        """Return the names of its coefficients."""
        return (
            [str(self.name)] if self.levels is None else [f"{self.name}{level}" for level in self.levels[1:]]
        )


def numbers(values: "pd.Series[Any]") -> Floats:
    """Return a column as numbers, which must be finite or missing."""
    array = float_array(f"The column {values.name!r}", values)
    if np.isinf(array).any():
        raise InputError(f"{values.name} is infinite in row {values.index[np.isinf(array)][0]}.")
    return array


def predictor(values: "pd.Series[Any]") -> Predictor:
    """Read a column without gaps as a number or a factor. Levels are sorted, unless it is categorical."""
    name: Any = values.name
    if values.dtype.kind in "mM":
        raise InputError(f"{name} holds dates or durations: convert it to numbers, or to a category.")
    if pd.api.types.infer_dtype(values) in _NUMBERS:
        return Predictor(name, None)
    levels = pd.Index(pd.factorize(values, sort=True)[1].to_numpy())
    if len(levels) < 2:
        raise InputError(
            f"The fixed effect {name} has only one level, so it is collinear with the intercept."
        )
    words = levels[pd.isna(pd.to_numeric(levels, errors="coerce"))]
    if 0 < len(words) < len(levels) / 2 and not isinstance(values.dtype, pd.CategoricalDtype):
        raise InputError(
            f"{name} holds numbers, but also {words[0]!r}. Correct that, or mark the column as a factor with "
            ".astype('category')."
        )
    return Predictor(name, levels)


def model_matrix(predictors: Sequence[Predictor], columns: "Sequence[pd.Series[Any]]", n_rows: int) -> Floats:
    """Return the intercept, the numbers, and an indicator of each level but the first. A gap gives NaN."""
    width = 1 + sum(len(item.labels()) for item in predictors)
    if width > MAX_FIXED:
        raise InputError(f"There are {width:,} fixed effects, and the limit is {MAX_FIXED:,}: is one an id?")
    rows = [np.ones(n_rows)]
    for item, values in zip(predictors, columns, strict=True):
        if item.levels is None:
            rows.append(numbers(values))
            continue
        codes, missing = item.levels.get_indexer(pd.Index(values)), values.isna().to_numpy()
        if (unknown := (codes < 0) & ~missing).any():
            raise InputError(
                f"The fit saw no level {values[unknown].iloc[0]!r} of the fixed effect {item.name}."
            )
        rows.extend(np.where(missing, np.nan, codes == level) for level in range(1, len(item.levels)))
    return np.array(rows).T


def orthonormalise(matrix: Floats, labels: Sequence[str]) -> tuple[Floats, Floats]:
    """Return Q and R of a model matrix, or refuse it and name its collinear columns."""
    n_rows, width = matrix.shape
    if n_rows <= width:
        raise InputError(f"{width:,} fixed effects need more rows than {n_rows:,}.")
    # Centring first keeps a column such as a year from looking like the intercept.
    means = matrix.mean(axis=0)
    means[0] = 0
    basis, triangle = scipy.linalg.qr(matrix - means, mode="economic", overwrite_a=True, check_finite=False)
    lengths = np.linalg.norm(triangle, axis=0)
    dependent = np.abs(triangle.diagonal()) <= _COLLINEAR * lengths + 1e-14 * np.abs(means) * np.sqrt(n_rows)
    if dependent.any():
        raise InputError(_collinearity(triangle / np.where(lengths > 0, lengths, 1), dependent, labels))
    triangle[0] += triangle[0, 0] * means
    return basis, triangle


def _collinearity(triangle: Floats, dependent: "np.typing.NDArray[np.bool_]", labels: Sequence[str]) -> str:
    names, kept = np.array(labels), np.flatnonzero(~dependent)
    weights = np.linalg.lstsq(triangle[:, kept], triangle[:, dependent])[0]
    findings = []
    for name, combination in zip(names[dependent], weights.T, strict=True):
        partners = names[kept[1:][np.abs(combination[1:]) > 1e-6]]
        findings.append(
            f"{name} follows from {listing(partners)}" if len(partners) else f"{name} is constant"
        )
    return f"The fixed effects are collinear: {listing(findings, most=5)}. Leave such columns out."
