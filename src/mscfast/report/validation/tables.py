"""The validation's tables, as the page shows them. The CSV files have every column in full."""

from collections.abc import Sequence

import pandas as pd

from mscfast.report.page import Block, TableBlock
from mscfast.report.validation.findings import MEANINGS
from mscfast.report.wording import interval, label, number, p_cell, unbroken

_HEADINGS = {
    "rho": "ρ",
    "plain_rho": "plain ρ",
    "r_squared": "R²",
    "ceiling_r": "ceiling of ρ",
    "ceiling_r2": "ceiling of R²",
    "sd": "SD",
    "p_adjusted": "adjusted p",
    "paired_p_adjusted": "adjusted p, as aimed",
    "opposite_p_adjusted": "adjusted p, opposite",
    "metric": "property",
    "image": "picture",
    "images": "pictures",
    "std_error": "standard error",
    "n_votes": "ratings",
    "significant": "clear",
}
_NOT_SHOWN = ["n_undefined", "n_beyond", "p"]


def _cell(column: str, value: float) -> str:
    return p_cell(value) if column.endswith("p_adjusted") else number(value, 1 if column in ("W", "V") else 3)


def _with_intervals(frame: pd.DataFrame) -> pd.DataFrame:
    """Join each pair of columns such as ``d_low`` and ``d_high`` into one."""
    for low in [name for name in frame.columns if name.endswith("low")]:
        prefix = low.removesuffix("low")
        frame[low] = [
            unbroken(interval(*ends, 3)) for ends in zip(frame[low], frame.pop(f"{prefix}high"), strict=True)
        ]
        frame = frame.rename(columns={low: f"{prefix}interval"})
    return frame


def table(
    name: str, caption: str, frame: pd.DataFrame, *, folded: bool = True, columns: list[str] | None = None
) -> list[Block]:
    """Return a table, unless it is empty. The page shows ``columns``, or else all that matter to a reader."""
    if frame.empty:
        return []
    shown = frame.drop(columns=_NOT_SHOWN, errors="ignore") if columns is None else frame.filter(columns)
    shown = _with_intervals(shown.copy()).dropna(axis=1, how="all")
    if "metric" in shown:
        shown["metric"] = shown["metric"].map(label)
    if "statistic" in shown:
        shown["statistic"] = shown["statistic"].str.upper()
    for column in shown.select_dtypes("float"):
        shown[column] = [_cell(str(column), value) for value in shown[column]]
    shown = shown.rename(columns=lambda name: _HEADINGS.get(name, name.replace("_", " ")))
    return [TableBlock(name, caption, frame, shown, folded)]


def glossary(metrics: Sequence[str]) -> list[Block]:
    """Return a table of what each of our image properties measures."""
    rows = [(name, label(name), MEANINGS[name]) for name in metrics if name in MEANINGS]
    frame = pd.DataFrame(rows, columns=["column", "property", "meaning"])
    return table("property_labels", "What each image property measures.", frame)
