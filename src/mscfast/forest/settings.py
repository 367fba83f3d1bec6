"""scikit-learn's forest parameters, checked and turned into plain counts."""

from dataclasses import dataclass
from functools import lru_cache
from math import ceil, isqrt
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from mscfast.common.checks import Floats, one_of, whole_number
from mscfast.common.errors import InputError
from mscfast.common.seeds import seed_key
from mscfast.common.threads import worker_count
from mscfast.forest.inputs import MAX_ROWS

MAX_TREES = 1_000_000


@dataclass(frozen=True)
class Growth:
    """What the kernel needs to know. ``draws`` is the size of a bootstrap sample, or 0 for none."""

    trees: int
    draws: int
    min_samples_split: int
    min_samples_leaf: int
    max_depth: int
    max_features: int
    out_of_bag: bool
    key: int
    workers: int


def _is_share(name: str, value: object, most: float = 1) -> bool:
    """Tell a share, which is a float, from a count."""
    if type(value) is int or isinstance(value, Integral) or not isinstance(value, Real):
        return False
    if not 0 < float(value) <= most:
        raise InputError(
            f"{name} is a share when it is a float: above 0 and at most {most:,}, not {value!r}."
        )
    return True


def _row_count(name: str, value: Any, least: int, rows: int) -> int:
    count = max(least, ceil(value * rows)) if _is_share(name, value) else whole_number(name, value, least)
    return min(count, rows + 1)


def _column_count(value: Any, columns: int) -> int:
    if value is None:
        return columns
    if isinstance(value, str):
        rules = {"sqrt": isqrt(columns), "log2": columns.bit_length() - 1}
        return max(1, rules[one_of("max_features", value, rules)])
    if _is_share("max_features", value):
        return max(1, int(value * columns))
    return min(whole_number("max_features", value), columns)


def _flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be True or False, not {value!r}.")
    return bool(value)


def _draw_count(value: Any, rows: int, weights: Floats | None) -> int:
    if value is None:
        return rows
    if _is_share("max_samples", value, MAX_ROWS):
        value = max(1, int(value * (rows if weights is None else weights.sum())))
    return whole_number("max_samples, as a number of draws,", value, high=MAX_ROWS)


_key_of_number = lru_cache(maxsize=256)(seed_key)  # a search fits hundreds of forests with one seed


def _key(random_state: Any) -> int:
    if random_state is None or isinstance(random_state, np.random.RandomState):
        return int(check_random_state(random_state).randint(2**64, dtype=np.uint64))
    return _key_of_number(random_state) if type(random_state) is int else seed_key(random_state)


def thread_count(n_jobs: int | None) -> int:
    """Read ``n_jobs`` as scikit-learn does: ``None`` is one, -1 every CPU, -2 all but one."""
    if n_jobs is None:
        return 1
    if isinstance(n_jobs, Integral) and n_jobs < 0:
        return max(1, worker_count(None) + 1 + int(n_jobs))
    return worker_count(whole_number("n_jobs, unless negative,", n_jobs))


def resolve(model: Any, rows: int, columns: int, weights: Floats | None) -> Growth:
    """Check a forest's parameters, and work out what they mean for a training set of this size."""
    one_of("criterion", model.criterion, ("squared_error", "friedman_mse"))
    bootstrap = _flag("bootstrap", model.bootstrap)
    out_of_bag = callable(model.oob_score) or _flag("oob_score", model.oob_score)
    if not bootstrap and (out_of_bag or model.max_samples is not None):
        raise InputError(f"{'oob_score' if out_of_bag else 'max_samples'} needs bootstrap=True.")
    return Growth(
        trees=whole_number("n_estimators", model.n_estimators, high=MAX_TREES),
        draws=_draw_count(model.max_samples, rows, weights) if bootstrap else 0,
        min_samples_split=_row_count("min_samples_split", model.min_samples_split, 2, rows),
        min_samples_leaf=_row_count("min_samples_leaf", model.min_samples_leaf, 1, rows),
        max_depth=rows if model.max_depth is None else min(rows, whole_number("max_depth", model.max_depth)),
        max_features=_column_count(model.max_features, columns),
        out_of_bag=out_of_bag,
        key=_key(model.random_state),
        workers=thread_count(model.n_jobs),
    )
