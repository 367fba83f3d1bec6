"""The arrays that the attribute study works on."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from mscfast.common.checks import Floats, Indices
from mscfast.common.display import Omission
from mscfast.selection.sample import Sample
from mscfast.studies.attributes.gaps import GapFiller


@dataclass(frozen=True)
class Grouping:
    """Rows that share a label. Codes go by first appearance, so renaming the levels changes none."""

    name: str
    codes: Indices
    labels: tuple[str, ...]

    @classmethod
    def of(cls, name: str, labels: "np.ndarray") -> Self:
        """Group rows by their labels."""
        codes, levels = pd.factorize(labels)
        return cls(name, codes, tuple(map(str, levels)))

    @property
    def repeats(self) -> bool:
        """Whether any level has several rows."""
        return len(self.labels) < len(self.codes)

    def of_rows(self, rows: Indices) -> "Grouping":
        """Return the grouping of some of the rows."""
        codes, kept = pd.factorize(self.codes[rows])
        return Grouping(self.name, codes, tuple(self.labels[level] for level in kept))

    def first_rows(self) -> Indices:
        """Return the first row of each level."""
        return np.flatnonzero(np.diff(np.maximum.accumulate(self.codes), prepend=-1))

    def is_constant(self, column: "np.ndarray") -> bool:
        """Say whether a column has one value within every level."""
        return np.array_equal(column[self.first_rows()][self.codes], column, equal_nan=True)


@dataclass(frozen=True)
class Design:
    """The rows of a study.

    Attributes
    ----------
    values : array
        The attributes: a row for each item if all of them belong to the item, and else for each row of ``y``.
    case_of : array or None
        Each row's item, if ``values`` is by item.
    trial_rows : array
        Each row's place among the trials that were read.
    groupings : dict
        Those of "rater", "item", "scene" and "factor" that the table has.
    unnamed : dict
        The likely role of each column that looks like a rater or an item, but was not named.
    groups : dict
        The positions of the attributes in each group that is also tested as a whole.
    error_variance : float or None
        Where the response is a score with a standard error, its mean squared error.
    """

    response: str
    attributes: tuple[str, ...]
    values: Floats
    case_of: Indices | None
    y: Floats
    trial_rows: Indices
    groupings: Mapping[str, Grouping]
    unnamed: Mapping[str, str]
    groups: Mapping[str, list[int]]
    filler: GapFiller
    error_variance: float | None
    omissions: tuple[Omission, ...]

    @property
    def x(self) -> Floats:
        """The attributes of every row."""
        return self.values if self.case_of is None else self.values[self.case_of]

    @property
    def has_row_per_item(self) -> bool:
        """Whether no rater and no item has several rows."""
        return not any(self.groupings[role].repeats for role in ("rater", "item") if role in self.groupings)

    def case_responses(self, y: Floats | None = None) -> Floats:
        """Return the mean response, or the mean of another ``y``, for each row of `values`."""
        sample = Sample(self.values, self.y if y is None else y, (), self.case_of)
        return sample.cases(np.arange(len(self.y))).y

    def of_rows(self, rows: Indices) -> "Design":
        """Return the design of some of the rows, with attributes for each."""
        values = self.values[rows if self.case_of is None else self.case_of[rows]]
        groupings = {role: grouping.of_rows(rows) for role, grouping in self.groupings.items()}
        return replace(
            self,
            values=values,
            case_of=None,
            y=self.y[rows],
            trial_rows=self.trial_rows[rows],
            groupings=groupings,
        )

    def digest(self) -> str:
        """Return a hash of every number that a model sees."""
        digest = hashlib.sha256(repr((self.values.shape, list(self.groupings), dict(self.groups))).encode())
        for array in (self.values, self.y, *(grouping.codes for grouping in self.groupings.values())):
            digest.update(array.tobytes())
        return digest.hexdigest()
