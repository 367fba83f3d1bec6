"""From a vote table to a table of scores."""

from dataclasses import asdict, dataclass

import numpy as np
import pandas as pd

from mscfast.common.checks import one_of
from mscfast.common.display import Displayed
from mscfast.common.errors import InputError, listing
from mscfast.ratings.columns import FIT_COLUMNS, METHODS
from mscfast.ratings.fitting import fit_truncated_gaussian
from mscfast.ratings.layout import Layout, complete_layout
from mscfast.ratings.protocol import Protocol
from mscfast.ratings.scenes import read_labels
from mscfast.ratings.votes import image_names, read_histograms, read_trials
from mscfast.tables import Table, TableLike, read_table

GIVEN = "given"

_AGREEMENT = 1e-3
_PUBLISHED_MU_PLACE = 13  # column N
_KINDS = {
    "msc": "the MSC table",
    "ava": "AVA.txt",
    "shares": "shares with a total",
    "wide": "counts",
    "long": "a row for each trial",
    "scores": "ready scores",
}


@dataclass(frozen=True, repr=False)
class Scores(Displayed):
    """The result of `score_votes`.

    Attributes
    ----------
    table : pandas.DataFrame
        A row for each image: ``image``, and those of `FIT_COLUMNS` that apply.
        ``mu`` is on the votes' scale.
    span : (float, float)
        The range that a score can take. For a fit, it reaches half a category past each end of the scale.
    method : str
        ``"msc"`` or ``"likelihood"``, or ``"given"`` for ready scores of another origin.
    layout : Layout
        How the table was read.
    protocol : Protocol
        The steps that were asked for.
    removed : pandas.DataFrame or None
        For a long table, what each step removed, as `Protocol.apply` gives it.
    notes : list of str
        What was assumed, removed or found on the way.
    inputs : dict
        The SHA-256 of each table that was read, the votes first.
    """

    table: pd.DataFrame
    span: tuple[float, float]
    method: str
    layout: Layout
    protocol: Protocol
    removed: pd.DataFrame | None
    notes: list[str]
    inputs: dict[str, str]

    @property
    def score(self) -> "pd.Series[float]":
        """The score to analyse: an MSC table's published Mu under its own method, and otherwise ``mu``."""
        if self.method == "msc" and "published_mu" in self.table:
            return self.table["published_mu"].fillna(self.table["mu"])
        return self.table["mu"]

    @property
    def summary(self) -> str:
        """A sentence on how the table was read."""
        layout = self.layout
        columns = [layout.image, *layout.rater, layout.rating, layout.score, layout.total]
        used = [column for column in columns if column]
        used[1:1] = [f"{layout.counts[0]} to {layout.counts[-1]}"] if layout.counts else []
        method = "" if self.method == GIVEN else f", scored by the {self.method} method"
        return (
            f"Read {next(iter(self.inputs))} as {_KINDS[str(layout.kind)]} ({'; '.join(used)}): "
            f"{len(self.table):,} images{method}, on a range of {self.span[0]:g} to {self.span[1]:g}."
        )

    @property
    def settings(self) -> dict[str, object]:
        """The method, and the parts of the layout and protocol that are in use."""
        options = (
            {"method": self.method, "layout": self.layout.kind} | asdict(self.layout) | asdict(self.protocol)
        )
        unused = asdict(Layout()) | asdict(Protocol()) | {"kind": self.layout.kind}
        return {name: value for name, value in options.items() if value != unused.get(name)}

    def _display(self) -> list[str | pd.DataFrame]:
        shown = self.table.filter(["image", "mu", "sigma", "n_votes", "vote_mean", "category"])
        return [self.summary, *self.notes, shown.set_index("image")]


def score_votes(
    votes: TableLike,
    *,
    layout: Layout | None = None,
    method: str = "auto",
    protocol: Protocol | None = None,
    manifest: TableLike | None = None,
    workers: int | None = None,
) -> Scores:
    """Read a vote table in any layout, and give each image its truncated-Gaussian score.

    Parameters
    ----------
    votes : path or DataFrame
        The MSC table, AVA.txt or its JSON form, shares with a total, counts, a row for each trial, or scores.
    layout : Layout, optional
        Names the columns, where they are not found or not the ones wanted.
    method, workers
        As for `fit_truncated_gaussian`.
    protocol : Protocol, optional
        Steps that clean a long table first.
    manifest : path or DataFrame, optional
        The columns ``image``, ``category`` and ``scene``, as ``mscfast augment`` writes them.

    Examples
    --------
    >>> import pandas as pd
    >>> votes = pd.DataFrame([["1.jpg", 8, 12, 17, 24, 39]], columns=["image", "c1", "c2", "c3", "c4", "c5"])
    >>> score_votes(votes).table["mu"].round(2).tolist()
    [4.88]
    """
    one_of("method", method, METHODS)
    protocol = protocol or Protocol()
    table = read_table(votes, "the vote table")
    listed = None if manifest is None else read_table(manifest, "the manifest")
    layout = complete_layout(table, layout or Layout())
    if protocol != Protocol() and layout.kind != "long":
        raise InputError(
            f"The protocol needs a row for each trial, but {table.name} is {_KINDS[str(layout.kind)]}."
        )
    names = image_names(table, layout)
    rows, removed = np.arange(len(table)), None
    if layout.kind == "scores":
        frame, method, notes = _ready_scores(table, layout)
    else:
        read = (
            read_trials(table, layout, names, protocol)
            if layout.kind == "long"
            else read_histograms(table, layout)
        )
        rows, layout, removed = read.rows, read.layout, read.removed
        frame = fit_truncated_gaussian(read.counts, method=method, workers=workers)
        method = frame["method"].iloc[0]
        frame = _on_scale(frame, layout.scale[0] if layout.scale else 1, len(read.counts[0]))
        notes = read.notes
        if layout.kind == "msc" and (published := _published(table)):
            frame["published_mu"] = table.numbers(published)
    labels, label_notes = read_labels(table, layout, rows, names[rows], listed)
    frame = frame.join(labels).assign(image=names[rows]).filter(["image", *FIT_COLUMNS])
    return Scores(
        frame,
        (float(frame["scale_low"].iloc[0]), float(frame["scale_high"].iloc[0])),
        method,
        layout,
        protocol,
        removed,
        [*notes, *label_notes, *_fit_notes(frame)],
        {read.name: read.digest for read in (table, listed) if read is not None},
    )


def _on_scale(fits: pd.DataFrame, low: float, categories: int) -> pd.DataFrame:
    """Move fits from categories 1, 2, … to a scale that starts at ``low``."""
    shift = low - 1
    tie = -1 if low >= 0 else np.nan  # on a scale with negative answers, -1 is one of them
    return fits.assign(
        mu=fits["mu"] + shift,
        vote_mean=fits["vote_mean"] + shift,
        peak=pd.to_numeric((fits["peak"] + shift).where(fits["peak"] > 0, tie), downcast="integer"),
        scale_low=low - 0.5,
        scale_high=low + categories - 0.5,
    )


def _published(table: Table) -> str | None:
    return table.find("Mu") or (table.columns[_PUBLISHED_MU_PLACE] if len(table.columns) >= 26 else None)


def _ready_scores(table: Table, layout: Layout) -> tuple[pd.DataFrame, str, list[str]]:
    column = str(layout.score)
    frame = pd.DataFrame({"mu": table.numbers(column)}).mask(lambda scores: scores == layout.missing)
    if frame["mu"].isna().all():
        raise InputError(f"{table.name} has no score in its column {column!r}.")
    method, notes, span = GIVEN, [], layout.scale
    if column == table.find("mu") and all(map(table.find, ("method", "scale_low", "scale_high"))):  # our own
        methods = set(table.text("method"))
        if len(methods) > 1:
            raise InputError(f"{table.name} mixes scores of several methods: {listing(sorted(methods))}.")
        method, span = methods.pop(), (table.numbers("scale_low").min(), table.numbers("scale_high").max())
        frame = frame.assign(
            **{name: table.numbers(name) for name in ("vote_mean", "published_mu") if table.find(name)}
        )
    if span is None:
        span = frame["mu"].min(), frame["mu"].max()
        if span[0] == span[1]:
            raise InputError(f"Every score of {table.name} is {span[0]:g}. Give the scale with --scale.")
        notes.append(
            f"The scale {span[0]:g} to {span[1]:g} is the range of the scores; --scale sets the true one."
        )
    for row in np.flatnonzero(~frame["mu"].between(*span) & frame["mu"].notna())[:1]:
        raise InputError(
            f"{table.where(row, column)}: {frame['mu'][row]:g} is outside {span[0]:g} to {span[1]:g}."
        )
    return frame.assign(scale_low=span[0], scale_high=span[1]), method, notes


def _fit_notes(frame: pd.DataFrame) -> list[str]:
    notes = []
    if len(unscored := frame["image"][frame["mu"].isna()]):
        notes.append(f"No votes, and so no score, for {len(unscored):,} of the images: {listing(unscored)}.")
    if "converged" in frame and len(stuck := frame["image"][~frame["converged"] & frame["mu"].notna()]):
        notes.append(f"The search did not settle for {len(stuck):,} of the images: {listing(stuck)}.")
    if "published_mu" in frame and len(gaps := (frame["mu"] - frame["published_mu"]).abs().dropna()):
        notes.append(
            f"Our fit is within {_AGREEMENT:g} of the published Mu for {(gaps <= _AGREEMENT).sum():,} of "
            f"{len(gaps):,} images; the largest difference is {gaps.max():.2g}."
        )
    return notes
