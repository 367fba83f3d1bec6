"""Bayesian search for an estimator's settings. This is the only module that imports scikit-optimize.

The search space is scikit-optimize's. Its ``Optimizer`` is not used: at every step that fits the kernel three
times and runs fifteen gradient searches in Python, which takes longer than all the forests being tuned and
holds the GIL.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import repeat
from math import ceil
from operator import itemgetter
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from skopt.space import Categorical, check_dimension

from mscfast.common.checks import Floats, whole_number
from mscfast.common.display import Plotted
from mscfast.common.errors import InputError
from mscfast.common.seeds import Seed, seed_key, stream
from mscfast.selection.surrogate import Surrogate

Hyperparameters: TypeAlias = dict[str, Any]
SearchSpace: TypeAlias = Mapping[str, Any]

MAX_SETTINGS = 2048  # a step's cost grows with the cube of the settings tried

_CANDIDATES = 128  # per step: this many anywhere, and as many near the best settings so far
_LEAST_FINALISTS = 4
_KERNEL_LASTS = 16  # steps between two fits of the kernel's length scales and noise


@dataclass(frozen=True, repr=False, eq=False)
class Search(Plotted):
    """What a search tried, and what it found. ``plot`` draws the loss at each step.

    Attributes
    ----------
    tried : tuple of dict
        The distinct settings, in the order in which they were tried.
    losses : array
        The loss of each, or its estimate.
    n_random : int
        How many of them, from the first on, were drawn at random. The Gaussian process chose the others.
    scored : array of bool
        Which losses are real. That is all of them, unless the search was given an ``estimate``.
    """

    tried: tuple[Hyperparameters, ...]
    losses: Floats
    n_random: int
    scored: NDArray[np.bool_]

    @property
    def best(self) -> Hyperparameters:
        """The settings with the least real loss."""
        return self.tried[int(np.argmin(np.where(self.scored, self.losses, np.inf)))]

    @property
    def least_loss(self) -> float:
        """The loss of the best settings."""
        return float(self.losses[self.scored].min())

    def to_frame(self) -> pd.DataFrame:
        """Return a row a step: its settings, its ``loss``, and whether it was ``guided`` and ``scored``."""
        guided = np.arange(len(self.tried)) >= self.n_random
        steps = pd.DataFrame({"loss": self.losses, "guided": guided, "scored": self.scored})
        return pd.concat([pd.DataFrame(self.tried), steps], axis=1)


def bayesian_search(
    loss: Callable[[Hyperparameters], float],
    space: SearchSpace,
    *,
    n_settings: int = 64,
    n_random: int = 24,
    canonical: Callable[[Hyperparameters], Hyperparameters] = dict,
    cost: Callable[[Hyperparameters], float] = lambda _settings: 1.0,
    estimate: Callable[[Hyperparameters], float] | None = None,
    rng: Seed = None,
) -> Search:
    """Minimise ``loss``: first over random settings, then where a Gaussian process expects most gain.

    Parameters
    ----------
    loss : callable
        Takes a dict of settings and returns a finite number. No settings are given to it twice.
    space : mapping
        For each name, a dimension as scikit-optimize writes it: ``(1, 128)``,
        ``(0.01, 1.0, "log-uniform")``, a list of choices, or a `skopt.space.Dimension`.
    n_settings, n_random : int
        How many settings to try, and how many of these are random. A small space may run out sooner.
    canonical : callable
        Maps all settings that have the same effect to one of them, so that only that one is tried.
    cost : callable
        How long ``loss`` takes with given settings, in any unit. Each step seeks most gain for its cost.
    estimate : callable, optional
        A quick estimate of ``loss``. The search then runs on the estimates, and ``loss`` decides among the
        tenth of the settings, and at least four, that the Gaussian process then ranks best.
    rng : int or Generator, optional
        The seed.

    Returns
    -------
    Search
        With the ``best`` settings, and all that were ``tried`` with their ``losses``.

    Raises
    ------
    InputError
        If the space cannot be read, or a loss is not finite.

    Examples
    --------
    >>> from mscfast.selection import bayesian_search
    >>> bayesian_search(lambda s: (s["leaf"] - 12) ** 2, {"leaf": (1, 128)}, n_settings=32, rng=0).best
    {'leaf': 12}
    """
    n_settings = whole_number("n_settings", n_settings, high=MAX_SETTINGS)
    n_random = whole_number("n_random", n_random, high=n_settings)
    generator = stream(seed_key(rng))
    prior, cube = _Cube(space, canonical), _Cube(space, canonical, logarithmic=True)
    surrogate = Surrogate(len(space))
    tried: list[tuple[Any, ...]] = []
    losses: list[float] = []

    def score(points: list[tuple[Any, ...]]) -> None:
        tried.extend(points)
        losses.extend(_finite(estimate or loss, settings) for settings in cube.settings(points))

    score(prior.points(generator.random((2 * n_random, len(space))), without=tried)[:n_random])
    n_random, known = len(tried), cube.positions(tried)
    for step in range(n_settings - n_random):
        near = known[generator.choice(np.argsort(losses)[:4], _CANDIDATES)]
        near += generator.normal(size=near.shape) * generator.choice([0.02, 0.1, 0.3], near.shape)
        candidates = cube.points(np.vstack([near.clip(0, 1), generator.random(near.shape)]), without=tried)
        if not candidates:
            break
        surrogate.learn(known, np.array(losses), refit_kernel=step % _KERNEL_LASTS == 0)
        positions = cube.positions(candidates)
        best = np.argmax(surrogate.expected_gains(positions) / list(map(cost, cube.settings(candidates))))
        score([candidates[best]])
        known = np.vstack([known, positions[best]])
    scored = np.full(len(tried), estimate is None)
    if estimate is not None:
        surrogate.learn(known, np.array(losses), refit_kernel=True)
        ranking = np.argsort(surrogate.predict(known)[0], kind="stable")
        for place in ranking[: max(_LEAST_FINALISTS, ceil(len(tried) / 10))]:
            losses[place], scored[place] = _finite(loss, *cube.settings([tried[place]])), True
    return Search(tuple(cube.settings(tried)), np.array(losses), n_random, scored)


def _finite(loss: Callable[[Hyperparameters], float], settings: Hyperparameters) -> float:
    value = float(loss(settings))
    if not np.isfinite(value):
        raise InputError(f"The loss is {value} with the settings {settings}.")
    return value


class _Choices:
    """An axis of choices. scikit-optimize's own puts them in an array, which fails for tuples."""

    def __init__(self, choices: Iterable[Any]) -> None:
        self._choices = [one.item() if isinstance(one, np.generic) else one for one in dict.fromkeys(choices)]
        if not self._choices:
            raise ValueError("a list of choices is empty")

    def inverse_transform(self, positions: Floats) -> list[Any]:
        count = len(self._choices)
        return [self._choices[min(int(position * count), count - 1)] for position in positions]

    def transform(self, values: list[Any]) -> list[float]:
        return [(self._choices.index(value) + 0.5) / len(self._choices) for value in values]


@lru_cache(maxsize=256, typed=True)
def _range_axis(logarithmic: bool, *span: Any) -> Any:
    """Return the axis of a tuple. Making one takes milliseconds, and a study needs hundreds."""
    return _axis(span, logarithmic)


def _axis(span: Any, logarithmic: bool) -> Any:
    axis = span if isinstance(span, list) else check_dimension(span)
    if isinstance(axis, list | Categorical):
        return _Choices(getattr(axis, "categories", axis))
    prior = "log-uniform" if logarithmic and 0 < 10 * axis.low < axis.high else axis.prior
    return type(axis)(axis.low, axis.high, prior, transform="normalize")


class _Cube:
    """A search space laid over the unit cube. A point is a tuple of settings, a position its place there.

    ``logarithmic`` puts wide ranges on a log scale, where a loss is smoother: leaves of 1 and 5 rows differ
    more than leaves of 101 and 105.
    """

    def __init__(
        self,
        space: SearchSpace,
        canonical: Callable[[Hyperparameters], Hyperparameters],
        logarithmic: bool = False,
    ) -> None:
        if not isinstance(space, Mapping) or not space:
            raise InputError(f"The search space must map settings' names to their ranges, not be {space!r}.")
        try:
            self._axes = [
                _range_axis(logarithmic, *span) if isinstance(span, tuple) else _axis(span, logarithmic)
                for span in space.values()
            ]
        except (TypeError, ValueError) as error:
            raise InputError(f"The search space cannot be read: {error}") from error
        self._names = tuple(space)
        self._canonical = canonical

    def settings(self, points: Iterable[tuple[Any, ...]]) -> Iterator[Hyperparameters]:
        return map(dict, map(zip, repeat(self._names), points))

    def points(self, positions: Floats, without: list[tuple[Any, ...]]) -> list[tuple[Any, ...]]:
        """Return the distinct canonical points at these positions, in order."""
        columns = [axis.inverse_transform(at) for axis, at in zip(self._axes, positions.T, strict=True)]
        plain = [column.tolist() if isinstance(column, np.ndarray) else column for column in columns]
        found = list(map(self._canonical, self.settings(dict.fromkeys(zip(*plain, strict=True)))))
        distinct = dict.fromkeys(zip(*(map(itemgetter(name), found) for name in self._names), strict=True))
        known = set(without)
        return [point for point in distinct if point not in known]

    def positions(self, points: list[tuple[Any, ...]]) -> Floats:
        columns = zip(self._axes, zip(*points, strict=True), strict=True)
        return np.column_stack([axis.transform(list(values)) for axis, values in columns])
