"""From a table in any layout to a histogram of votes for each image."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mscfast.common.checks import Floats
from mscfast.common.errors import InputError, listing
from mscfast.ratings.fitting import MAX_CATEGORIES
from mscfast.ratings.layout import Layout
from mscfast.ratings.protocol import Protocol
from mscfast.tables import Table

_MAX_CELLS = 300_000_000


@dataclass(frozen=True)
class Votes:
    """Histograms, the row of the table where each image first stands, and the layout with its scale."""

    counts: NDArray[np.int64]
    rows: NDArray[np.intp]
    layout: Layout
    notes: list[str] = field(default_factory=list)
    removed: pd.DataFrame | None = None


def image_names(table: Table, layout: Layout) -> NDArray[np.object_]:
    """Return each row's image. Without a column of names, the images are numbered from 1."""
    if layout.image is None:
        return np.arange(1, len(table) + 1).astype(str).astype(object)
    names = _labels(table, layout.image)
    if layout.kind != "long" and (again := np.flatnonzero(pd.Index(names).duplicated())).size:
        raise InputError(
            f"{table.where(again[0], layout.image)}: {names[again[0]]!r} is listed more than once. Give each "
            "image one row, or, if each row is one rater's answer, name --rater, --image and --rating."
        )
    return names


def _labels(table: Table, column: str) -> NDArray[np.object_]:
    names = table.text(column)
    if (empty := np.flatnonzero(names == "")).size:
        raise InputError(f"{table.where(empty[0], column)}: the name is missing.")
    return names


def read_histograms(table: Table, layout: Layout) -> Votes:
    """Return the votes of a table with a row for each image."""
    low, high = layout.scale or (1, len(layout.counts))
    if high - low + 1 != len(layout.counts):
        raise InputError(f"The scale {low:g} to {high:g} does not fit {len(layout.counts)} columns of votes.")
    layout = replace(layout, scale=(low, high))
    rows = np.arange(len(table))
    values = np.column_stack([table.numbers(column) for column in layout.counts])
    sums = values.sum(axis=1)
    typical = float(np.median(sums[sums > 0].tolist() or [0]))
    whole = 1 if typical < 10 else 100
    fractional = np.mean((values % 1 > 0).any(axis=1)) > 0.5
    like_shares = abs(typical / whole - 1) < 0.03
    if layout.total is None:
        if layout.kind == "shares" or (like_shares and fractional):
            raise InputError(
                f"{table.name} holds shares of the votes. Name the column with their number with --total."
            )
    elif layout.kind == "shares" or (like_shares and np.mean(sums == table.numbers(layout.total)) < 0.5):
        return Votes(
            _from_shares(table, layout, layout.total, values / whole), rows, replace(layout, kind="shares")
        )
    return Votes(table.counts(layout.counts), rows, replace(layout, total=None))


def _from_shares(table: Table, layout: Layout, total: str, shares: Floats) -> NDArray[np.int64]:
    votes = table.counts([total])
    shares[np.isnan(shares).all(axis=1)] = 0
    for row, place in np.argwhere(~(shares >= 0))[:1]:
        raise InputError(f"{table.where(row, layout.counts[place])}: the share is missing or negative.")
    sums = shares.sum(axis=1)
    rounding = max(0.03, 0.005 * shares.shape[1])
    for row in np.flatnonzero((np.abs(sums - 1) > rounding) & (sums > 0))[:1]:
        raise InputError(f"{table.where(row)}: the shares add up to {sums[row]:.1%}.")
    for row in np.flatnonzero((votes[:, 0] == 0) & (sums > 0))[:1]:
        raise InputError(f"{table.where(row, total)}: there are shares, but no number of votes.")
    counts: NDArray[np.int64] = np.rint(shares * votes).astype(np.int64)
    return counts


def read_trials(table: Table, layout: Layout, names: NDArray[np.object_], protocol: Protocol) -> Votes:
    """Return the votes of a table with a row for each trial, after the protocol's steps."""
    column = str(layout.rating)
    ratings = table.numbers(column)
    ratings[ratings == layout.missing] = np.nan
    low, high = layout.scale or _scale_in_use(table, column, ratings)
    for row in np.flatnonzero((ratings < low) | (ratings > high) | ((ratings - low) % 1 > 0))[:1]:
        raise InputError(
            f"{table.where(row, column)}: a rating must be a whole number from {low:g} to {high:g}, "
            f"not {ratings[row]:g}."
        )
    image = pd.factorize(names)[0]
    rows = np.unique(image, return_index=True)[1]
    categories = int(high - low) + 1
    if categories > MAX_CATEGORIES or categories * len(rows) > _MAX_CELLS:
        raise InputError(f"The scale {low:g} to {high:g} has too many categories for {len(rows):,} images.")
    if protocol != Protocol() and not layout.rater:
        raise InputError(f"The protocol needs the raters of {table.name}. Name their column with --rater.")

    rater = [*map(" / ".join, zip(*(_labels(table, name) for name in layout.rater), strict=True))]
    trials = pd.DataFrame({"rater": rater or "", "image": image, "rating": ratings})
    if layout.order and (protocol.drop_first or protocol.keep_last):
        order = table.numbers(layout.order)
        for row in np.flatnonzero(np.isnan(order))[:1]:
            raise InputError(f"{table.where(row, layout.order)}: the trial's place is missing.")
        trials = trials.iloc[np.argsort(order, kind="stable")]
    kept, removed = protocol.apply(trials)
    notes = [_step_note(str(step), lost) for step, lost in removed.groupby("step", sort=False)]
    if kept.empty:
        raise InputError(" ".join([f"No rating of {table.name} is left.", *notes]))
    if layout.scale is None:
        notes.append(f"The scale {low:g} to {high:g} is taken from the answers; --scale sets another.")
    if layout.rater and (repeats := kept.duplicated(["rater", "image"]).sum()):
        notes.append(
            f"{repeats:,} ratings repeat a rater and image, and count; --keep-last keeps only the last."
        )
    cells = kept["image"].to_numpy() * categories + (kept["rating"].to_numpy() - low).astype(np.intp)
    counts = np.bincount(cells, minlength=len(rows) * categories).reshape(-1, categories)
    return Votes(counts, rows, replace(layout, scale=(low, high)), notes, removed)


def _scale_in_use(table: Table, column: str, ratings: Floats) -> tuple[float, float]:
    """Return a scale from 1, or from any lower answer, to the highest answer."""
    used = np.unique(ratings[~np.isnan(ratings)])
    if len(used) < 2:
        raise InputError(
            f"{table.name}, column {column!r}: too few different answers to tell the scale. Give --scale."
        )
    for stray, others in ((used[0], used[1:]), (used[-1], used[:-1])):
        if np.abs(others - stray).min() > max(10, np.ptp(others) / 2) and stray != np.nanmedian(ratings):
            raise InputError(
                f"{table.where(int(np.argmax(ratings == stray)), column)}: {stray:g} lies far from the other "
                f"answers, {others[0]:g} to {others[-1]:g}. If it stands for no answer, give "
                f"--missing {stray:g}; otherwise give --scale."
            )
    return min(1.0, float(np.floor(used[0]))), float(np.ceil(used[-1]))


def _step_note(step: str, lost: pd.DataFrame) -> str:
    excluded = lost["rater"][lost["excluded"] & (lost["rater"] != "")]
    whom = (
        f", and with them {len(excluded):,} of the raters ({listing(excluded, 5)})" if len(excluded) else ""
    )
    return f"Removed as {step!r}: {lost['ratings'].sum():,} of the trials{whom}."
