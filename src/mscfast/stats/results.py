"""What the results of this package share: a row of figures for each column."""

from abc import abstractmethod
from typing import TYPE_CHECKING, ClassVar

from mscfast.common.display import Plotted

if TYPE_CHECKING:
    import pandas as pd


class ByColumn(Plotted):
    """A result whose attributes ``_FIGURES`` have one entry for each of its ``names``."""

    _FIGURES: ClassVar[tuple[str, ...]]
    names: tuple[str, ...]

    @abstractmethod
    def _title(self) -> str: ...

    def to_frame(self) -> "pd.DataFrame":
        """Return the figures as a table, with a row for each name."""
        import pandas as pd

        return pd.DataFrame(
            {figure: getattr(self, figure) for figure in self._FIGURES}, index=list(self.names)
        )

    def _display(self) -> "list[str | pd.DataFrame]":
        return [self._title(), self.to_frame()]
