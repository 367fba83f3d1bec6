"""Seeding: ``rng=`` becomes one key, and each replicate, tree or split draws from a stream of that key.

Kernels open their streams with ``_core/streams.pxd``, Python code with `stream`. Either way a result does not
depend on the number of workers or the size of a chunk.
"""

from typing import TypeAlias

import numpy as np

from mscfast.common.errors import InputError

Seed: TypeAlias = int | np.integer | np.random.Generator | np.random.SeedSequence | None


def seed_key(rng: Seed) -> int:
    """Draw the 64-bit key of a computation from anything that `numpy.random.default_rng` takes."""
    try:
        generator = np.random.default_rng(rng)
    except (TypeError, ValueError) as error:
        raise InputError(f"The seed must be a whole number from 0 up or a Generator, not {rng!r}.") from error
    return int(generator.integers(2**64, dtype=np.uint64))


def stream(key: int, *index: int) -> np.random.Generator:
    """Return the generator of the unit of work that ``index`` names."""
    return np.random.default_rng(np.random.SeedSequence(key, spawn_key=index))
