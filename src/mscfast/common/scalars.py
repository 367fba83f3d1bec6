"""Checks on single values. Importing this loads no NumPy, so that the commands' help stays quick."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import TypeVar

from mscfast.common.errors import InputError, suggestion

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
