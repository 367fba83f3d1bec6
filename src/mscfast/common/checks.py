"""Checks on the arguments of public functions. Each names the argument at fault."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mscfast.common.errors import InputError, suggestion

Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]
Pixels: TypeAlias = NDArray[np.uint8]

_Choice = TypeVar("_Choice", bound=str)


def _span(low: float, high: float) -> str:
    if high == math.inf:
        return "" if low == -math.inf else f" of at least {low:,}"
    return f" from {low:,} to {high:,}"


def whole_number(name: str, value: object, low: int = 1, high: float = math.inf) -> int:
    """Return ``value`` as an int within ``low..high``."""
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise InputError(f"{name} must be a whole number{_span(low, high)}, not {value!r}.")
    return int(value)


def real_number(name: str, value: object, low: float = -math.inf, high: float = math.inf) -> float:
    """Return ``value`` as a finite float within ``low..high``."""
    try:
        number = float(value) if isinstance(value, Real) and not isinstance(value, bool) else math.nan
    except OverflowError:
        number = math.inf
    if not (math.isfinite(number) and low <= number <= high):
        raise InputError(f"{name} must be a number{_span(low, high)}, not {value!r}.")
    return number


def one_of(name: str, value: _Choice, choices: Collection[str]) -> _Choice:
    """Return ``value`` if it is among ``choices``."""
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} cannot be {value!r}. {suggestion(str(value), choices)}")
    return value


def float_array(name: str, values: ArrayLike, dimensions: Collection[int] = (1,)) -> Floats:
    """Return ``values`` as a float64 array with one of the given numbers of dimensions. NaN passes."""
    try:
        if np.iscomplexobj(values):
            raise TypeError("it holds complex numbers")
        # pandas turns its own missing values into NaN only when asked to.
        to_numpy = getattr(values, "to_numpy", None) if hasattr(values, "iloc") else None
        array = np.asarray(to_numpy(np.float64, na_value=np.nan) if to_numpy else values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold real numbers: {error}") from error
    if array.ndim not in dimensions:
        wanted = " or ".join(map(str, dimensions))
        raise InputError(f"{name} must have {wanted} dimension(s), but its shape is {array.shape}.")
    return array


def first_true(mask: NDArray[np.bool_]) -> int | None:
    """Return the position of the first true entry, counted row by row, or None if there is none."""
    return int(mask.argmax()) if mask.any() else None
