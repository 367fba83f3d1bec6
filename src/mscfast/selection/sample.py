"""The rows that models are trained and tested on."""

from dataclasses import dataclass

import numpy as np

from mscfast.common.checks import Floats, Indices


@dataclass(frozen=True)
class Cases:
    """Some cases, with a response and a number of rows for every case of the sample.

    ``counts`` is None where each case is one row.
    """

    chosen: Indices
    y: Floats
    counts: Floats | None = None


@dataclass(frozen=True)
class Sample:
    """Responses with their predictors, and the groupings that a test part must not share with training.

    Where many rows have the same predictors, as the ratings of one picture have its properties, they are one
    case. A model is then fitted to the cases' mean responses, weighted by their rows, and scored on the rows.

    Attributes
    ----------
    x : array, cases × predictors
    y : array
        The response of each row.
    held_out : tuple of arrays
        For each grouping, such as rater and item, each row's level as a number from 0 up.
    case_of : array or None
        Each row's case. None if every row is one.
    """

    x: Floats
    y: Floats
    held_out: tuple[Indices, ...] = ()
    case_of: Indices | None = None

    def cases(self, rows: Indices) -> Cases:
        """Return the cases of these rows, with their mean response."""
        if self.case_of is None:
            return Cases(rows, self.y)
        case_of = self.case_of[rows]
        counts = np.bincount(case_of, minlength=len(self.x)).astype(np.float64)
        means = np.bincount(case_of, self.y[rows], len(self.x)) / np.maximum(counts, 1)
        return Cases(np.flatnonzero(counts), means, counts)

    def distinct(self, rows: Indices) -> tuple[Indices, Indices | slice]:
        """Return the cases of these rows, and the index that spreads values of the cases over the rows."""
        if self.case_of is None:
            return rows, slice(None)
        case_of = self.case_of[rows]
        present = np.bincount(case_of, minlength=len(self.x)) > 0
        return np.flatnonzero(present), (np.cumsum(present) - 1)[case_of]

    def by_row(self, values: Floats) -> Floats:
        """Repeat values of the cases for each of their rows."""
        return values if self.case_of is None else values[self.case_of]
