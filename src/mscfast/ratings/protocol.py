"""The steps of the rating protocol, and the record of what each removed."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mscfast.common.errors import InputError, listing
from mscfast.common.options import spelled
from mscfast.data.conditions import parse_condition, rows_meeting
from mscfast.data.headers import named_like
from mscfast.data.keys import distinct
from mscfast.data.roles import undecided
from mscfast.data.trials import Trials
from mscfast.ratings.options import Protocol
from mscfast.ratings.screen import screen_raters
from mscfast.tables.cells import is_missing
from mscfast.tables.table import Levels, Table

_Rows = NDArray[np.bool_]


def check_rows(table: Table, protocol: Protocol) -> _Rows:
    """Return the rows that are attention checks."""
    return rows_meeting(table, protocol.attention_trials) & bool(protocol.attention_trials)


def inattentive(table: Table, raters: Levels, protocol: Protocol) -> set[str]:
    """Return the raters who failed too many attention checks, given the rater of every row of a file."""

    def by_rater(rows: _Rows) -> NDArray[np.intp]:
        return np.bincount(raters.codes[rows], minlength=len(raters.texts))

    if protocol.attention_trials:
        failures = by_rater(check_rows(table, protocol) & ~rows_meeting(table, protocol.attention_passed))
    else:
        failures = np.zeros(len(raters.texts), np.intp)
        for text in protocol.attention_passed:
            filled = ~table.levels(parse_condition(text).column).rows_where(is_missing)
            failures += by_rater(filled & ~rows_meeting(table, [text])) > 0
    return set(raters.texts[failures > protocol.attention_failures])


class _Cleaning:
    """The trials in the order of presentation, which of them are left, and what removed the others."""

    def __init__(self, trials: Trials) -> None:
        self.trials = trials
        self.left = np.ones(len(trials), bool)
        self.excluded = ~self.left
        self.log: list[pd.DataFrame] = []
        self.notes: list[str] = []

    def by_rater(self, rows: _Rows) -> NDArray[np.intp]:
        """Count these rows for each rater."""
        return np.bincount(self.trials.raters.codes[rows], minlength=len(self.trials.raters.texts))

    def in_order(self) -> pd.DataFrame:
        """Return the trials that are left, by their row, as each rater met them."""
        trials = self.trials
        codes = {"rater": trials.raters.codes, "image": trials.images.codes, "rating": trials.ratings}
        return (
            pd.DataFrame(codes)
            .iloc[np.argsort(trials.order.places, kind="stable")]
            .loc[lambda rows: self.left[rows.index]]
        )

    def remove(self, step: str, unwanted: _Rows, *, asked: bool = True) -> None:
        """Remove rows. A step that was asked for is reported even if it finds none."""
        unwanted, self.left = unwanted & self.left, self.left & ~unwanted
        lost, raters = self.by_rater(unwanted), self.trials.raters
        gone = (lost > 0) & (self.by_rater(self.left) == 0)
        self.excluded |= unwanted & gone[raters.codes] & ~np.isnan(self.trials.ratings)
        record = {"step": step, "rater": raters.texts, "ratings": lost, "excluded": gone}
        self.log.append(pd.DataFrame(record)[lost > 0])
        whom = raters.texts[gone & (raters.texts != "")]
        with_them = f", and with them {len(whom):,} of the raters ({listing(whom, 5)})" if len(whom) else ""
        if asked or lost.any():
            self.notes.append(f"Removed as {step!r}: {lost.sum():,} of the trials{with_them}.")


def _check_possible(trials: Trials, protocol: Protocol) -> None:
    if protocol.changed().keys() - {"min_rt", "max_rt", "rt"} and not trials.roles.rater:
        raise InputError(
            f"The protocol needs the raters of {trials.name}. Name their column with {spelled('rater')}."
        )
    if (protocol.drop_first or protocol.keep_last) and trials.order.doubt:
        raise InputError(trials.order.doubt)
    if protocol.drop_first and trials.layout.kind != "long" and not trials.layout.order:
        raise InputError(
            f"A matrix does not say in which order a rater met the pictures. If it is that of {trials.name}, "
            f"give {spelled('order', 'rows')}."
        )


def _remove_by_time(cleaning: _Cleaning, protocol: Protocol) -> None:
    table = cleaning.trials.source
    column = table.column(protocol.rt) if protocol.rt else cleaning.trials.roles.rt
    if column is None:
        raise undecided(
            table,
            "holds the response times",
            "rt",
            named_like(table.columns, "rt") or named_like(table.columns, "logged"),
        )
    times = table.numbers(column)
    if protocol.min_rt is not None:
        cleaning.remove("too fast", times < protocol.min_rt)
    if protocol.max_rt is not None:
        cleaning.remove("too slow", times > protocol.max_rt)
    if not np.isnan(times).all():
        cleaning.notes.append(f"The median response time in {column!r} is {np.nanmedian(times):.4g}.")


def apply_protocol(trials: Trials, protocol: Protocol, failed: set[str]) -> Trials:
    """Return the answered trials that the protocol keeps. ``failed`` are the `inattentive` raters.

    An unanswered trial counts as a training trial, and is dropped after those.
    """
    _check_possible(trials, protocol)
    cleaning, raters = _Cleaning(trials), trials.raters
    if protocol.attention_passed:
        cleaning.remove("failed attention check", raters.rows_where(failed.__contains__))
    if protocol.drop_first:
        cleaning.remove("training trial", trials.order.places <= protocol.drop_first)
    cleaning.remove("unanswered", np.isnan(trials.ratings), asked=False)
    if protocol.min_rt is not None or protocol.max_rt is not None:
        _remove_by_time(cleaning, protocol)
    if protocol.keep_last or protocol.screen:
        with_repeats = cleaning.in_order()
    if protocol.keep_last:
        again = with_repeats.index[with_repeats.duplicated(["rater", "image"], keep="last")]
        cleaning.remove("answered again", np.isin(np.arange(len(trials)), again))
    if protocol.min_ratings:
        cleaning.remove(
            "too few ratings", (cleaning.by_rater(cleaning.left) < protocol.min_ratings)[raters.codes]
        )
    if protocol.screen:
        judged = with_repeats[cleaning.by_rater(cleaning.left)[with_repeats["rater"]] > 0]
        verdicts = screen_raters(judged["rater"], judged["image"], judged["rating"])["verdict"]
        for verdict in ("constant", "random"):
            cleaning.remove(f"{verdict} rater", np.isin(raters.codes, verdicts.index[verdicts == verdict]))
    if not cleaning.left.any():
        raise InputError(" ".join([f"No rating of {trials.name} is left.", *cleaning.notes]))

    kept, notes = trials.take(cleaning.left), cleaning.notes
    if (
        kept.roles.rater
        and kept.roles.image
        and (repeats := len(kept) - distinct(kept.raters.codes, kept.images.codes))
    ):
        notes.append(
            f"{repeats:,} ratings repeat a rater and picture, and count; {spelled('keep_last', True)} keeps "
            "only the last."
        )
    return replace(
        kept,
        notes=[*trials.notes, *notes],
        removed=pd.concat(cleaning.log, ignore_index=True),
        excluded=trials.take(cleaning.excluded).core,
        protocol_settings=protocol.changed(),
    )
