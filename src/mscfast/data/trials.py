"""A study's answers, as every analysis takes them."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mscfast.common.checks import Floats
from mscfast.common.display import Result
from mscfast.common.errors import InputError
from mscfast.data.answers import is_rated, read_attribute
from mscfast.data.layout import KINDS, Layout
from mscfast.data.order import Order
from mscfast.data.roles import Roles
from mscfast.tables.table import Levels, Table

CORE_COLUMNS = ("rater", "image", "rating", "order")


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Trials(Result):
    """The result of `mscfast.ratings.read_trials`: a row for each answer.

    Attributes
    ----------
    table : pandas.DataFrame
        ``rater`` and ``image`` as text, ``rating``, ``order`` (the trial's place in the rater's session, from
        1), and the file's other columns. One of those that has such a name gets `` (file)`` after it.
        ``rater`` is empty if the file names nobody.
    source : Table
        The same rows under the file's own headers.
    roles : Roles
        Which columns of ``source`` hold what.
    scale : (float, float)
        The lowest and highest possible answer.
    labels : pandas.DataFrame
        By picture, unrated ones too: whichever of ``category`` and ``scene`` are known.
    removed : pandas.DataFrame
        What the protocol removed, with a row for each ``step`` and ``rater``: the number of ``ratings``, and
        whether the rater was ``excluded`` with them.
    excluded : pandas.DataFrame
        The trials that excluded raters had left when they were excluded.
    notes : list of str
        What was assumed, left out or found on the way.
    settings, inputs : dict
        The options that are in use, and the SHA-256 of each file.
    paths : tuple of Path
        The files that were read.
    """

    source: Table
    roles: Roles
    layout: Layout
    raters: Levels
    images: Levels
    ratings: Floats
    order: Order
    scale: tuple[float, float]
    labels: pd.DataFrame
    notes: list[str]
    inputs: dict[str, str]
    paths: tuple[Path, ...]
    removed: pd.DataFrame = field(default_factory=pd.DataFrame)
    excluded: pd.DataFrame = field(default_factory=pd.DataFrame)
    protocol_settings: dict[str, object] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.ratings)

    @property
    def name(self) -> str:
        """What messages call the file or the files."""
        return self.source.name

    @property
    def whole(self) -> bool:
        """Whether every answer is a whole number of steps from the scale's low end."""
        return not ((np.append(self.ratings, self.scale[1]) - self.scale[0]) % 1 > 0).any()

    @property
    def settings(self) -> dict[str, object]:
        """The options that would read the same trials again."""
        found = {"rater": self.roles.rater, "image": self.roles.image, "rating": self.roles.rating}
        options = replace(self.layout, scale=self.scale, **found).changed()  # type: ignore[arg-type]
        return {"layout": options.pop("kind"), **options, **self.protocol_settings}

    @property
    def summary(self) -> str:
        """A sentence on how the file was read."""
        roles = {"pictures": self.roles.image, "raters": self.roles.rater, "ratings": [self.roles.rating]}
        used = "; ".join(f"{what} in {' and '.join(columns)}" for what, columns in roles.items() if columns)
        pictures = f" of {len(self.images.texts):,} pictures" if self.roles.image else ""
        raters = f" by {len(self.raters.texts):,} raters" if self.roles.rater else ""
        columns = f" ({used})" if self.layout.kind == "long" else ""
        kind = KINDS[str(self.layout.kind)]
        return f"Read {self.name} as {kind}{columns}: {len(self):,} ratings{pictures}{raters}."

    @cached_property
    def core(self) -> pd.DataFrame:
        """The first four columns of `table`, which are quicker to get."""
        values = self.raters.text, self.images.text, self.ratings, self.order.places
        return pd.DataFrame(dict(zip(CORE_COLUMNS, values, strict=True)))

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each answer; see the class."""
        roles, columns = self.roles, {}
        shown = {roles.rating, *(role[0] for role in (roles.rater, roles.image) if len(role) == 1)}
        shown |= {"order"} & set(roles.order)
        for column in (column for column in self.source.columns if column not in shown):
            values: NDArray[np.generic] | None = None
            with suppress(InputError):  # a slip in a column that nothing has asked for leaves it as text
                values = self.source.numbers(column) if self.source.is_numeric(column) else None
            name = f"{column} (file)" if column in CORE_COLUMNS else column
            columns[name] = self.source.text(column) if values is None else values
        return pd.concat([self.core, pd.DataFrame(columns, self.core.index)], axis=1)

    def numbers(self, column: str) -> Floats:
        """Return a rated column of the file, with NaN for no answer.

        Raises
        ------
        InputError
            If it holds words, or a value such as -99 that no option explains.
        """
        column = self.source.column(column)
        return (
            self.ratings if column == self.roles.rating else read_attribute(self.source, column, self.layout)
        )

    def frame(self, columns: Iterable[str]) -> pd.DataFrame:
        """Return these columns of the file, or of `table`: as `numbers` gives them, or else as text."""
        values: dict[str, object] = {}
        for name in columns:
            if name in CORE_COLUMNS and not self.source.find(name):
                values[name] = self.core[name]
                continue
            column = self.source.column(name)
            is_id = column in (*self.roles.rater, *self.roles.image)
            if column == self.roles.rating or (not is_id and is_rated(self.source, column, self.layout)):
                values[name] = self.numbers(column)
            else:
                values[name] = np.where((text := self.source.text(column)) == "", None, text)  # type: ignore[call-overload]
        return pd.DataFrame(values)

    def take(self, rows: NDArray[np.bool_]) -> "Trials":
        """Return these rows alone."""
        if rows.all():
            return self
        return replace(
            self,
            source=self.source.take(rows),
            raters=self.raters.take(rows),
            images=self.images.take(rows),
            ratings=self.ratings[rows],
            order=self.order._replace(places=self.order.places[rows]),
        )

    def to_frame(self) -> pd.DataFrame:
        """Return `table`."""
        return self.table

    def _display(self) -> list[str | pd.DataFrame]:
        return [self.summary, *self.notes, self.table.iloc[:5, :8]]
