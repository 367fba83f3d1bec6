"""Reading any lab's rating files as trials."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import fields, replace
from typing import Any, TypeAlias

from mscfast.common.errors import InputError
from mscfast.common.options import check_keywords, spelled
from mscfast.data.layout import KINDS, TRIAL_KINDS, Layout
from mscfast.data.matrix import melt, with_header
from mscfast.data.reading import Needs, read_long
from mscfast.data.shapes import find_shape
from mscfast.data.sources import Gathered, TableSource, gather
from mscfast.data.trials import Trials
from mscfast.ratings.options import Protocol
from mscfast.ratings.protocol import apply_protocol, check_rows, inattentive
from mscfast.tables import Table, TableLike, read_table

RatingSource: TypeAlias = TableSource | Trials


def merged_options(
    layout: Layout | str | None, protocol: Protocol | None, keywords: Mapping[str, Any]
) -> tuple[Layout, Protocol]:
    """Return the layout and the protocol, with those of their fields that were given as keywords."""
    both = layout if isinstance(layout, Layout) else Layout(kind=layout), protocol or Protocol()
    names = [[declared.name for declared in fields(options)] for options in both]
    check_keywords(keywords, names[0] + names[1])
    given = {name: value for name, value in keywords.items() if value is not None}
    return (
        replace(both[0], **{name: given[name] for name in names[0] if name in given}),
        replace(both[1], **{name: given[name] for name in names[1] if name in given}),
    )


def as_read(trials: Trials, layout: Layout, protocol: Protocol, manifest: object) -> Trials:
    """Return trials that were read already. Other options than their own would do nothing: refuse them."""
    own = trials.settings | {"kind": trials.layout.kind}
    given = layout.changed() | protocol.changed() | ({} if manifest is None else {"manifest": manifest})
    for name, value in given.items():
        if value != own.get(name) and (name, value) != ("rating", "rating"):
            raise InputError(f"These trials are read already. Give {spelled(name)} to read_trials.")
    return trials


def open_ratings(
    source: TableSource, layout: Layout, manifest: TableLike | None, pictures: Collection[str] | None
) -> tuple[Gathered, Layout, Table | None]:
    """Return the rows of all files, the layout with its kind, and the manifest."""
    listed = None if manifest is None else read_table(manifest, "the manifest")
    gathered = gather(source, layout, "the rating table").with_input(listed)
    gathered = replace(gathered, table=with_header(gathered.table))
    return gathered, find_shape(gathered.table, layout, pictures), listed


def trials_of(
    gathered: Gathered, layout: Layout, protocol: Protocol, needs: Needs, manifest: Table | None
) -> Trials:
    """Return the trials of a table of one of the `TRIAL_KINDS`, after the protocol's steps."""
    if layout.kind != "long":
        table, layout = melt(gathered.table, layout, needs.pictures)
        gathered = replace(gathered, table=table)
    needs = replace(needs, drops_training=bool(protocol.drop_first))
    trials, everyone = read_long(gathered, layout, needs, manifest, check_rows(gathered.table, protocol))
    return apply_protocol(trials, protocol, inattentive(gathered.table, everyone, protocol))


def read_trials(
    source: RatingSource,
    *,
    rater: str | Sequence[str] | None = None,
    image: str | Sequence[str] | None = None,
    rating: str | None = None,
    where: str | Sequence[str] | Mapping[str, object] | None = None,
    missing: float | str | Sequence[float | str] = (),
    scale: tuple[float, float] | None = None,
    layout: Layout | str | None = None,
    protocol: Protocol | None = None,
    manifest: TableLike | None = None,
    pictures: Collection[str] | None = None,
    need_image: bool = True,
    uses: Sequence[str] = (),
    **options: Any,
) -> Trials:
    """Read rating files as a table with a row for each answer.

    Parameters
    ----------
    source : path, list of paths, DataFrame or Trials
        Tables of trials, experiment logs or matrices; a folder or zip archive of them; or the folder of a
        study that ``mscfast collect`` ran.
    rater, image, rating : str, optional
        The columns, where they are not found. A list of columns can name a rater or a picture together.
    where : str, list of str or dict, optional
        Conditions that a row must meet, such as ``"question=beauty"``, ``"block!=practice"`` or ``"rt>200"``.
    missing : number, str or list
        Codes that stand for no answer, such as -99.
    scale : (low, high), optional
        The lowest and highest answer that raters could give.
    layout : Layout or str, optional
        These options and others as one object, or just its kind: "long", "rater-rows" or "image-rows".
    protocol : Protocol, optional
        Steps that clean the trials.
    manifest : path or DataFrame, optional
        The columns ``image``, ``category`` and ``scene``, as ``mscfast augment`` writes them.
    pictures : list of str, optional
        Known names of pictures, by which to find their column.
    need_image : bool
        If false, a table that names no pictures will do.
    uses : list of str
        Columns that the analysis models itself. A picture's answers may differ in them.
    **options
        Any other field of `Layout` or `Protocol`, such as ``labels``, ``sheet`` or ``drop_first``.

    Returns
    -------
    Trials
        Its ``table`` has ``rater``, ``image``, ``rating``, ``order`` and the file's other columns.

    Raises
    ------
    InputError
        If a file can be read in more than one way. The message names the option that settles it.

    Examples
    --------
    >>> import pandas as pd
    >>> matrix = pd.DataFrame({"subject": ["ann", "bo"], "a.jpg": [2, 1], "b.jpg": [3, None]})
    >>> read_trials(matrix).table[["rater", "image", "rating"]]
      rater  image  rating
    0   ann  a.jpg     2.0
    1   ann  b.jpg     3.0
    2    bo  a.jpg     1.0
    """
    named = {"rater": rater, "image": image, "rating": rating, "where": where, "scale": scale}
    codes = {} if isinstance(missing, tuple) and not missing else {"missing": missing}
    layout, protocol = merged_options(layout, protocol, options | named | codes)
    if isinstance(source, Trials):
        return as_read(source, layout, protocol, manifest)
    gathered, layout, listed = open_ratings(source, layout, manifest, pictures)
    if layout.kind == "scores":
        layout = replace(layout, kind="long", rating=layout.score, score=None)
    if layout.kind not in TRIAL_KINDS:
        raise InputError(
            f"{gathered.table.name} holds {KINDS[str(layout.kind)]}, and no single trials. "
            "Score it with `mscfast fit` or score_votes."
        )
    return trials_of(
        gathered, layout, protocol, Needs(pictures=pictures, image=need_image, uses=uses), listed
    )
