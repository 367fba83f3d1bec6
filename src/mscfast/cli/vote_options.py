"""The options with which every command reads rating files."""

from collections.abc import Callable, Collection
from typing import Any, TypeVar

from mscfast.cli.options import options_of
from mscfast.data.layout import NOT_FOR_TRIALS, Layout
from mscfast.ratings.options import Protocol, Scoring

_Command = TypeVar("_Command", bound=Callable[..., Any])


def rating_options(without: Collection[str] = ()) -> Callable[[_Command], _Command]:
    """Give a command the options of `read_trials`, for `take_reading`."""
    return options_of(Layout, Protocol, Scoring, without=[*NOT_FOR_TRIALS, "method", *without])


def score_options(command: _Command) -> _Command:
    """Give a command the options of `score_votes`, for `take_reading`."""
    return options_of(Scoring, Layout, Protocol)(command)


def take_reading(options: dict[str, Any]) -> dict[str, Any]:
    """Take these options from a command's, as keywords of `read_trials` or `score_votes`."""
    scoring: dict[str, Any] = {name: options.pop(name) for name in ("method", "manifest") if name in options}
    return {"layout": Layout.take(options), "protocol": Protocol.take(options), **scoring}
