"""Training rows that are checked once, for any number of forests."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from numpy.typing import ArrayLike

from mscfast.common.checks import Floats, Indices
from mscfast.forest.coded import CodedTable
from mscfast.forest.inputs import chosen_rows, responses, row_weights
from mscfast.forest.settings import Growth, resolve
from mscfast.forest.trees import Trees, grow_trees


class Training(NamedTuple):
    """Some rows of a table, with the response and the weight of each."""

    table: CodedTable
    rows: Indices
    y: Floats
    weights: Floats | None

    @classmethod
    def checked(
        cls, table: CodedTable, y: ArrayLike, rows: ArrayLike | None, sample_weight: ArrayLike | None
    ) -> "Training":
        """Check the arguments of `RandomForestRegressor.fit_coded`, and keep what belongs to ``rows``."""
        count = table.shape[0]
        chosen = chosen_rows(rows, count)
        response = responses(y, chosen, count)
        weights = None if sample_weight is None else row_weights(sample_weight, chosen, count)
        return cls(table, chosen, response, weights)

    def growth(self, model: Any) -> Growth:
        """Return what a forest's parameters mean for these rows."""
        return resolve(model, len(self.rows), self.table.shape[1], self.weights)


def grow_forests(model: Any, trainings: Sequence[Training]) -> list[Trees]:
    """Return the trees that a forest would grow on each training set."""
    # All checks come first: growing a forest drives their code out of the processor's caches.
    growths = [training.growth(model) for training in trainings]
    return [grow_trees(*training, growth)[0] for training, growth in zip(trainings, growths, strict=True)]
