"""From variables to a model matrix: factors, their contrasts, and interactions."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mscfast.common.checks import Floats
from mscfast.common.errors import InputError, suggestion
from mscfast.mixed.formula import Product
from mscfast.mixed.variables import Variable, numbers

INTERCEPT = "(Intercept)"
MAX_COLUMNS = 2_000
_NUMBERS = ("integer", "floating", "mixed-integer-float", "decimal", "boolean", "empty")


class Coding(NamedTuple):
    """How a variable enters a model matrix: as numbers, or as a factor whose first level is the baseline."""

    name: str
    levels: "pd.Index[Any] | None" = None
    contrast: str = "treatment"  # or "sum"; or "centred", which is treatment less its mean over the levels
    width: int = 1  # of numbers

    def encode(self, values: "pd.Series[Any] | pd.DataFrame") -> Floats:
        """Return the numbers, or the position of each row's level. A gap is NaN."""
        if isinstance(values, pd.DataFrame):
            return values.to_numpy()
        if self.levels is None:
            return numbers(values)
        codes, seen = pd.factorize(values)
        positions = self.levels.get_indexer(pd.Index(seen.to_numpy()))
        if (positions < 0).any():
            raise InputError(f"The fit saw no level {seen[positions < 0].tolist()[0]!r} of {self.name}.")
        return np.append(positions, np.nan)[codes]

    def contrasts(self, count: int) -> Floats:
        """Return the row that stands for each of ``count`` levels, beside an intercept."""
        if self.contrast == "sum":
            return np.vstack([np.eye(count - 1), -np.ones(count - 1)])
        return np.eye(count)[:, 1:] - (self.contrast == "centred") / count

    def labels(self, *, every_level: bool = False) -> list[str]:
        """Return the names of its columns."""
        if self.levels is None:
            return [self.name] if self.width == 1 else [f"{self.name}{k + 1}" for k in range(self.width)]
        if self.contrast == "sum" and not every_level:
            return [f"{self.name}[{level} - mean]" for level in self.levels[:-1]]
        return [f"{self.name}{level}" for level in self.levels[0 if every_level else 1 :]]


def ordered_levels(values: "pd.Series[Any]") -> "pd.Index[Any]":
    """Return the levels that occur: in a category's own order, or sorted without regard to letter case."""
    levels: pd.Index[Any] = pd.Index(pd.factorize(values, sort=True)[1].to_numpy())
    if levels.dtype.kind == "f" and (np.abs(levels) < 2**53).all() and not (levels.to_numpy() % 1).any():
        return levels.astype(np.int64)  # so that a name has 2, and not 2.0
    if pd.api.types.infer_dtype(levels) == "string" and not isinstance(values.dtype, pd.CategoricalDtype):
        levels = pd.Index(sorted(levels, key=str.casefold))
    return levels


def holds_numbers(values: "pd.Series[Any]") -> bool:
    """Say whether a column holds numbers, and not labels."""
    return values.dtype.kind in "fiub" or pd.api.types.infer_dtype(values) in _NUMBERS


def coding_of(
    variable: Variable, values: "pd.Series[Any] | pd.DataFrame", contrast: str, baseline: object
) -> Coding:
    """Read a variable without gaps as numbers or as a factor."""
    name = variable.name
    if isinstance(values, pd.DataFrame):
        return Coding(name, width=values.shape[1])
    if values.dtype.kind in "mM" and not variable.is_factor:
        raise InputError(f"{name} holds dates or durations: convert it to numbers, or to a category.")
    if holds_numbers(values) and not variable.is_factor:
        return Coding(name)
    levels = ordered_levels(values)
    if len(levels) < 2:
        raise InputError(
            f"The fixed effect {name} has only one level, so it is collinear with the intercept."
        )
    words = levels[pd.isna(pd.to_numeric(levels.to_numpy(), errors="coerce"))]
    declared = variable.is_factor or isinstance(values.dtype, pd.CategoricalDtype)
    if 0 < len(words) < len(levels) / 2 and not declared:
        raise InputError(
            f"{name} holds numbers, but also {words[0]!r}. Correct that, or mark the column as a factor with "
            f"factor({name})."
        )
    if baseline is not None:
        chosen = np.array([level == baseline or str(level) == str(baseline) for level in levels])
        if not chosen.any():
            raise InputError(
                f"{name} has no level {baseline!r}. {suggestion(str(baseline), map(str, levels))}"
            )
        levels = levels[np.argsort(~chosen, kind="stable")]
    return Coding(name, levels, variable.contrast or contrast)


def term_name(product: Product) -> str:
    """Return the name of a main effect or an interaction."""
    return ":".join(variable.name for variable in product) or INTERCEPT


class ModelMatrix(NamedTuple):
    """A model matrix in Fortran order, with the name of each column and of its term."""

    values: Floats
    labels: list[str]
    terms: list[str]


def model_matrix(
    products: Sequence[Product], codings: Mapping[str, Coding], encoded: Mapping[str, Floats], n_rows: int
) -> ModelMatrix:
    """Build the columns of these terms from encoded variables without gaps."""
    width = sum(math.prod(len(codings[part.name].labels()) for part in product) for product in products)
    if width > MAX_COLUMNS:
        raise InputError(f"There are {width:,} effects, and the limit is {MAX_COLUMNS:,}: is one an id?")
    used = [codings[name] for name in dict.fromkeys(part.name for product in products for part in product)]
    factors = any(coding.levels is not None for coding in used)
    if max(map(len, products)) > 1 or (factors and () not in products):
        from mscfast.mixed.interactions import by_formulaic  # only here, since formulaic is slow to import

        return by_formulaic(products, used, encoded)
    return _side_by_side(products, codings, encoded, np.empty((n_rows, width), order="F"))


def _side_by_side(
    products: Sequence[Product], codings: Mapping[str, Coding], encoded: Mapping[str, Floats], out: Floats
) -> ModelMatrix:
    """Place main effects, whose coding needs no decision. formulaic would take longer than the fit."""
    labels: list[str] = []
    terms: list[str] = []
    for product in products:
        coding = codings[product[0].name] if product else Coding(INTERCEPT)
        values = encoded[coding.name] if product else np.ones(len(out))
        if coding.levels is not None:
            values = coding.contrasts(len(coding.levels))[values.astype(np.intp)]
        names = coding.labels()
        out[:, len(labels) : len(labels) + len(names)] = values.reshape(len(out), len(names))
        labels += names
        terms += [coding.name] * len(names)
    return ModelMatrix(out, labels, terms)
