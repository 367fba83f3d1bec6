"""How result objects print, in a terminal and in a notebook."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from html import escape
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

_MOST_ROWS = 60
_number = "{:.4g}".format


class Displayed(ABC):
    """A result that shows itself as lines of text and tables. A dataclass needs ``repr=False``."""

    @abstractmethod
    def _display(self) -> "Sequence[str | pd.DataFrame]":
        """Return the parts to show, in order. Tables are shown with their index."""

    def __repr__(self) -> str:
        return "\n".join(
            part if isinstance(part, str) else part.to_string(float_format=_number, max_rows=_MOST_ROWS)
            for part in self._display()
        )

    def _repr_html_(self) -> str:
        return "\n".join(
            f'<p style="white-space: pre-wrap">{escape(part)}</p>'
            if isinstance(part, str)
            else part.to_html(float_format=_number, max_rows=_MOST_ROWS, border=0)
            for part in self._display()
        )
