"""What a resample draws, and the loop that fills a table of resamples on threads."""

import threading
import zlib
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mscfast.common.checks import Floats, whole_number
from mscfast.common.errors import InputError
from mscfast.common.runner import Progress
from mscfast.common.seeds import Seed, seed_key
from mscfast.common.threads import map_chunks
from mscfast.stats.ranks import Codes

MAX_RESULTS = 500_000_000  # resamples times columns: 4 GB
BUNDLE = 16  # the kernels work on this many resamples at once
_STEPS_PER_CHUNK = 40_000_000


@dataclass(frozen=True)
class Draw:
    """The resamples of a bootstrap: they depend on the key and on the units, and on nothing else."""

    key: int
    unit_of: Codes
    n_units: int

    @classmethod
    def of(cls, n_rows: int, groups: ArrayLike | None, rng: Seed) -> "Draw":
        """Draw rows, or whole groups, which are numbered as they first appear."""
        if groups is None:
            return cls(seed_key(rng), np.arange(n_rows, dtype=np.int32), n_rows)
        import pandas as pd

        codes, labels = pd.factorize(pd.Series(groups))
        if (codes < 0).any():
            raise InputError(f"groups has no label at position {np.argmax(codes < 0)}.")
        if len(labels) < 2:
            raise InputError("groups must name at least 2 groups to resample.")
        return cls(seed_key(rng), codes.astype(np.int32), len(labels))

    def fingerprint(self) -> tuple[int, ...]:
        """Return what is equal for two bootstraps only if they share their resamples."""
        return self.key, self.n_units, zlib.crc32(self.unit_of.data)


def check_vectors(**arguments: ArrayLike | None) -> None:
    """Refuse an argument that does not hold one entry for each row."""
    for name, value in arguments.items():
        if (
            value is not None
            and np.asarray(value, dtype=object if isinstance(value, list) else None).ndim != 1
        ):
            raise InputError(f"{name} must have one entry for each row.")


def subset_mask(subset: ArrayLike | None) -> NDArray[np.bool_] | bool:
    """Return which rows count."""
    if subset is None:
        return True
    mask = np.asarray(subset)
    if mask.dtype != np.bool_:
        raise InputError(f"subset must be True or False for each row, but its type is {mask.dtype}.")
    return mask


def resample_count(n_resamples: int, n_columns: int) -> int:
    """Return the number of resamples, if their results fit in memory."""
    return whole_number("n_resamples", n_resamples, high=MAX_RESULTS // n_columns)


def resample(
    fill: Callable[[int, Floats], None],
    shape: tuple[int, int],
    steps: int,
    workers: int | None,
    progress: Progress | None,
    least: int = BUNDLE,
) -> Floats:
    """Return a row for each resample.

    ``fill(start, rows)`` writes a multiple of ``least`` rows at a time, at ``steps`` inner steps each.
    """
    results = np.empty(shape)
    done = 0
    reporting = threading.Lock()

    def work(start: int, stop: int) -> None:
        nonlocal done
        fill(start, results[start:stop])
        if progress:
            with reporting:
                done += stop - start
                progress(done, len(results))

    map_chunks(work, len(results), least * max(1, _STEPS_PER_CHUNK // (least * steps)), workers)
    return results
