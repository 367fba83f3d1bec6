"""The error for bad input, and help in wording it."""

from collections.abc import Iterable
from difflib import get_close_matches
from importlib import import_module
from types import ModuleType


class InputError(ValueError):
    """Something that the user gave cannot be used. The message names the cause."""


def listing(names: Iterable[object], most: int = 8) -> str:
    """Join the first few names for a message, and count the rest."""
    texts = [str(name) for name in names]
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest


def suggestion(name: str, known: Iterable[str]) -> str:
    """Return a sentence that offers the known name nearest to a wrong one, or else lists them."""
    spellings = {candidate.casefold(): candidate for candidate in known}
    if nearest := get_close_matches(name.casefold(), spellings, n=1):
        return f"Did you mean {spellings[nearest[0]]!r}?"
    return f"Choose from: {listing(spellings.values(), most=20)}."


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say which extra of this package brings it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise InputError(
            f"This needs the package {module}, which comes with mscfast's extra '{extra}'. "
            f"In a copy of mscfast, run: pip install '.[{extra}]'"
        ) from error
