"""The options with which ``fit`` and ``validate`` read a vote table."""

from collections.abc import Callable
from dataclasses import fields
from functools import reduce
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from mscfast.cli.shell import EXISTING_FILE, comma_list
from mscfast.ratings.columns import LAYOUTS, METHODS

if TYPE_CHECKING:
    from mscfast.ratings import Scores

_Command = TypeVar("_Command", bound=Callable[..., None])


def _column(name: str, text: str) -> Callable[[Any], Any]:
    return click.option(name, metavar="COL", help=text)


def _columns(name: str, text: str) -> Callable[[Any], Any]:
    return click.option(name, metavar="COL,...", callback=comma_list, help=text)


_OPTIONS = (
    click.option(
        "--method",
        type=click.Choice(METHODS),
        default="auto",
        show_default=True,
        help="How to fit: auto is the MSC set's method on five categories, and likelihood on others.",
    ),
    click.option("--manifest", type=EXISTING_FILE, help="Categories and scenes, from `mscfast augment`."),
    click.option(
        "--layout", "kind", type=click.Choice(LAYOUTS), help="The table's layout.  [default: found]"
    ),
    _column("--image", "The column of image names."),
    _columns("--counts", "The columns of counts or shares, lowest category first."),
    _column("--total", "The number of votes behind the shares."),
    _columns("--rater", "Long tables: the column or columns that name the rater."),
    _column("--rating", "Long tables: the answer."),
    _column("--order", "Long tables: the trial's place in the session.  [default: `trial`, or row order]"),
    _column("--category", "Original, beautified, uglified or auto-uglified."),
    _column("--scene", "What an original and its edits have in common."),
    click.option(
        "--scale", type=(float, float), metavar="LOW HIGH", help="The lowest and highest possible answer."
    ),
    click.option("--missing", type=float, metavar="CODE", help="A number that means no answer, such as -99."),
    click.option(
        "--drop-first",
        type=click.IntRange(min=0),
        default=0,
        metavar="N",
        help="Drop each rater's first N trials.",
    ),
    click.option("--keep-last", is_flag=True, help="Keep only a rater's last answer to an image."),
    click.option(
        "--min-ratings",
        type=click.IntRange(min=0),
        default=0,
        metavar="N",
        help="Drop raters with fewer ratings.",
    ),
    click.option("--screen", is_flag=True, help="Drop raters who never vary or who answer at random."),
)


def vote_options(command: _Command) -> _Command:
    """Add the options that `scores_from` takes."""
    return reduce(lambda decorated, option: option(decorated), reversed(_OPTIONS), command)


def scores_from(votes: Path, options: dict[str, Any], workers: int | None) -> "Scores":
    """Score a table as the options say."""
    from mscfast.ratings import Layout, Protocol, score_votes

    def values(of: Any) -> dict[str, Any]:
        return {field.name: options.get(field.name) for field in fields(of)}

    return score_votes(
        votes,
        layout=Layout(**values(Layout)),
        protocol=Protocol(**values(Protocol)),
        method=options["method"],
        manifest=options["manifest"],
        workers=workers,
    )
