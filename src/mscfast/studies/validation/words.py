"""Numbers and names as the findings print them."""

from collections.abc import Iterable

from mscfast.qip.registry import COLUMNS

_HEADERS = {column.name: column.header for column in COLUMNS}


def metric_label(name: str) -> str:
    """Return the toolbox's header for one of our names, as the paper's figures have it."""
    return _HEADERS.get(name, name)


def signed(value: float, decimals: int = 2) -> str:
    """Write a number with a true minus sign."""
    return f"{value:z.{decimals}f}".replace("-", "−")


def p_value(p: float) -> str:
    """Write ``p = 0.013`` or ``p < 0.001``, to stay on one line."""
    text = "p < 0.001" if p < 0.001 else f"p = {p:.3f}" if p < 0.1 else f"p = {p:.2f}"
    return text.replace(" ", "\N{NO-BREAK SPACE}")


def enumeration(items: Iterable[str]) -> str:
    """Write ``a, b and c``."""
    parts = list(items)
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))
