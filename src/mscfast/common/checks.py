"""Checks on the arguments of public functions. Each names the argument at fault."""

from collections.abc import Collection
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mscfast.common.errors import InputError
from mscfast.common.scalars import one_of as one_of
from mscfast.common.scalars import real_number as real_number
from mscfast.common.scalars import whole_number as whole_number

Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]
Pixels: TypeAlias = NDArray[np.uint8]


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
