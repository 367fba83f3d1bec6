"""From a table with a row for each trial, or for each screen of a log, to `Trials`."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mscfast.common.checks import first_true
from mscfast.common.errors import InputError, listing
from mscfast.common.options import spelled
from mscfast.data import repeats, roles, screens
from mscfast.data.answers import read_answers
from mscfast.data.conditions import rows_meeting
from mscfast.data.headers import named_like, suggested
from mscfast.data.keys import combined, distinct, nobody, together
from mscfast.data.labels import read_labels
from mscfast.data.layout import FILES, Layout
from mscfast.data.names import picture_in
from mscfast.data.order import Order, find_order
from mscfast.data.pictures import picture_names
from mscfast.data.raters import find_rater, rater_names
from mscfast.data.sources import Gathered
from mscfast.data.trials import Trials
from mscfast.tables.table import Levels, Table, header_key

_Columns = tuple[str, ...]
_MOST_SHOWINGS = 4


@dataclass(frozen=True, kw_only=True)
class Needs:
    """What an analysis tells the reader.

    ``pictures`` are the names that it can join. Without ``image``, a table that names no pictures will do.
    ``uses`` are columns that it models itself, and ``drops_training`` says that it drops practice trials.
    """

    pictures: Collection[str] | None = None
    image: bool = True
    uses: Sequence[str] = ()
    drops_training: bool = False


def _pooled(table: Table, layout: Layout) -> set[str]:
    return {name if name == FILES else table.column(name) for name in layout.pool}


def _picture_columns(table: Table, layout: Layout, needs: Needs) -> tuple[str, ...]:
    if layout.image:
        return tuple(map(table.column, layout.image))
    taken = [*filter(None, map(table.find, [*layout.rater, *filter(None, [layout.rating])]))]
    try:
        found = roles.find_picture(table, needs.pictures, taken)
    except roles.AmbiguousError:
        if needs.image:
            raise
        found = None
    if found is None and needs.image:
        rater = [*map(table.column, layout.rater)] or named_like(table.columns, "rater")
        candidates = [column for column in roles.likely_pictures(table, rater) if column not in taken]
        raise roles.undecided(table, "names the pictures", "image", candidates)
    return (found,) if found else ()


def _unfit_files(gathered: Gathered, needed: Sequence[str], used: set[str], layout: Layout) -> list[str]:
    """Name the files that gave no rating. Stop if one may hold ratings under other headers."""
    keys = {header_key(column.partition(".")[0]) for column in needed}
    unfit = {name: columns for name, columns in gathered.files.items() if name not in used}
    known = {
        header_key(column)
        for header in {tuple(gathered.files.get(name, ())) for name in used}
        for column in header
    }
    # Under a condition, or in a matrix, a file may fit and still give no rating.
    suspects = unfit if not layout.where and layout.kind == "long" else {}
    for name, columns in suspects.items():
        lacks = keys - {header_key(column.partition(".")[0]) for column in columns}
        if lacks and (own := [column for column in columns if header_key(column) not in known]):
            raise InputError(
                f"{name} does not fit the other files: it lacks one of {listing(needed)}, and has "
                f"{listing(own)}. Give it their headers, move it away, or name the files to read."
            )
    return [f"No ratings were found in: {listing(unfit, 20)}."] if unfit else []


def _split_by_sample(trials: Trials, sample: str) -> Trials:
    """Return the trials with each id a rater of its own in each sample, if their answers show that."""
    table, found = trials.source, trials.roles
    levels, rater = table.levels(sample), (sample, *found.rater)
    as_others = spelled("rater", [*rater])
    if not repeats.are_other_people(levels, trials.raters.codes, trials.images.codes, trials.ratings):
        if trials.layout.rater:
            return trials
        raise InputError(
            f"In {table.name} the same ids rate the same pictures under several values of {sample!r}. "
            f"If they are different people, give {as_others}; if the same, {spelled('pool', sample)}."
        )
    note = f"The same ids stand in each {sample}, but share no taste: "
    if trials.layout.rater:
        return replace(
            trials, notes=[*trials.notes, f"{note}if they are different people, give {as_others}."]
        )
    raters = combined([levels, trials.raters])
    order = find_order(table, raters.codes, trials.layout.order, {*rater, *found.image, found.rating})
    return replace(
        trials,
        raters=raters,
        order=order,
        roles=replace(found, rater=rater, order=order.columns),
        notes=[*trials.notes, f"{note}a rater is {' and '.join(rater)} together."],
    )


def _explain_repeats(trials: Trials, settled: set[str], pooled: set[str]) -> Trials:
    """Find why a rater answered a picture more than once, and stop where it may be another question."""
    table, found, image = trials.source, trials.roles, trials.images.codes
    repeats.refuse_several_questions(table, image, settled)
    taken = {*found.rater, *found.image, found.rating}
    telling = repeats.telling_columns(table, trials.raters.codes, image, taken)
    if not found.rater:  # then only a few values, which could not be raters, are suspect
        telling = [column for column in telling if len(table.levels(column).texts) <= 4]
    elif samples := [column for column in named_like(telling, "sample") if column not in pooled]:
        return _explain_repeats(_split_by_sample(trials, samples[0]), settled, {*pooled, samples[0]})
    if not telling:
        if found.rater and FILES not in pooled:
            repeats.refuse_repeated_files(table, trials.raters, image)
        return trials
    pair = together(trials.raters.codes, image)
    block = repeats.showing_column(table, telling, pair, image, trials.ratings, settled | pooled)
    return replace(trials, roles=replace(found, block=block))


def _with_names(table: Table, columns: _Columns, names: Levels, role: str) -> tuple[Table, _Columns]:
    """Put the names as they were read in place of their column, or of none."""
    if len(columns) > 1 or not any(names.texts):
        return table, columns
    column = columns[0] if columns else role if role not in table.columns else "file"
    return table.with_columns({column: names.as_cells()}), (column,)


def _refuse_too_few_pictures(
    table: Table, image: str, rater: _Columns, images: Levels, raters: Levels
) -> None:
    """Stop if a column that is only named like a picture's is the same through many of a rater's trials."""
    if not picture_in(images.texts[0]) and _MOST_SHOWINGS * distinct(raters.codes, images.codes) < len(table):
        candidates = [column for column in roles.likely_pictures(table, rater) if column != image][:1]
        likelier = [
            one for one in candidates if not suggested(one) & {"trial", "block", "counter", "question"}
        ]
        raise roles.undecided(table, "names the pictures", "image", [*likelier, image])


class _Rows(NamedTuple):
    """The rows that are trials, with their roles. ``everyone`` has the raters of the whole table."""

    table: Table
    roles: roles.Roles
    images: Levels
    raters: Levels
    everyone: Levels
    order: Order


def _trial_rows(whole: Table, chosen: NDArray[np.bool_], layout: Layout, needs: Needs) -> _Rows:
    """Give the columns their roles, and leave out the screens on which no picture was rated."""
    table = whole.take(chosen)
    image = _picture_columns(table, layout, needs)
    images = combined([picture_names(table, one) for one in image]) if image else nobody(len(table))
    rating = layout.rating and roles.named_rating(table, layout.rating)
    if layout.picture_before:
        images = screens.carried_forward(table, images)
    screens.refuse_unanswered_pictures(table, images, rating)
    kept = images.rows_where(bool) if any(images.texts) else np.ones(len(table), bool)
    shown = chosen.copy()
    shown[chosen] = kept
    rater = tuple(map(whole.column, layout.rater))
    rater = rater or find_rater(whole, shown, images.take(kept), {*image, rating or ""})
    everyone = rater_names(whole, rater)
    if not rating:
        rating = roles.find_rating(
            table.take(kept), everyone.codes[shown], images.codes[kept], {*image, *rater}
        )
    if rating in (*rater, *image) or (rater and rater == image):
        raise InputError(
            f"In {table.name} the rater, the picture and the rating each need a column of their own."
        )
    if image:
        kept = screens.rating_screens(table, images, rating, _pooled(table, layout))
        kept &= ~screens.illustrations(table.levels(image[0]), images, table.levels(rating))
        screens.refuse_lost_answers(table, image[0], images, rating, kept)
    table, raters = table.take(kept), everyone.take(chosen).take(kept)
    if rater and (row := first_true(~raters.rows_where(bool))) is not None:
        raise InputError(
            f"{table.where(row, rater[-1])}: the rater's name is missing. Write it, or leave such rows out "
            f"with {spelled('where', f'{rater[-1]}!=')}."
        )
    images = images.take(kept)
    if image and rater and not layout.image:
        _refuse_too_few_pictures(table, image[0], rater, images, raters)
    table, image = _with_names(table, image, images, "image")
    table, rater = _with_names(table, rater, raters, "rater")
    order = find_order(table, raters.codes, layout.order, {*rater, *image, rating})
    found = roles.Roles(rater, image, rating, order.columns, rt=roles.find_rt(table, rating))
    return _Rows(table, found, images, raters, everyone, order)


def _left_out(gathered: Gathered, layout: Layout, meeting: int, chosen: int, rows: _Rows) -> list[str]:
    """Count the rows, and name the files, that gave no trial."""
    notes, whole = [], gathered.table
    if layout.where:
        notes.append(f"Left out for not meeting {listing(layout.where)}: {len(whole) - meeting:,} rows.")
    if others := chosen - len(rows.table):
        what = "are other screens than ratings" if screens.is_log(whole) else "name no picture"
        notes.append(f"Left out because they {what}: {others:,} rows.")
    answered = rows.table.parts.take(rows.table.levels(rows.roles.rating).rows_where(bool)).texts
    return notes + _unfit_files(gathered, [*rows.roles.image, rows.roles.rating], set(answered), layout)


def read_long(
    gathered: Gathered, layout: Layout, needs: Needs, manifest: Table | None, set_aside: NDArray[np.bool_]
) -> tuple[Trials, Levels]:
    """Return the trials, unanswered ones too, and the rater of every row of the gathered table.

    Rows that are ``set_aside``, as attention checks are, give no trials.
    """
    whole = gathered.table
    meeting = rows_meeting(whole, layout.where)
    if not (chosen := meeting & ~set_aside).any():
        raise InputError(f"No row of {whole.name} meets {listing(layout.where)} and is a rating.")
    rows = _trial_rows(whole, chosen, layout, needs)
    table, found, images = rows.table, rows.roles, rows.images
    notes = gathered.notes + _left_out(gathered, layout, int(meeting.sum()), int(chosen.sum()), rows)
    pooled = _pooled(table, layout)
    settled = pooled | {*filter(None, map(table.find, [*needs.uses, *layout.order]))}
    is_unknown = bool(found.image) and not gathered.scales  # a collected study needs no checking
    if is_unknown and len(found.image) == 1 and found.image[0] not in pooled and layout.kind == "long":
        screens.refuse_stray_names(table, found.image[0], images)
    if is_unknown and not needs.drops_training:
        screens.refuse_practice(table, settled | found.taken)

    from_zero = screens.counts_from_zero(table)
    declared = replace(layout, scale=layout.scale or gathered.scales.get(found.rating))
    ratings, (low, high) = read_answers(
        table, found.rating, declared, from_zero=from_zero, any_start=not needs.image
    )
    if not (declared.scale or layout.labels):
        notes += ["jsPsych counts its buttons from 0, and so do the ratings."] * from_zero
        notes.append(
            f"The scale {low:g} to {high:g} is taken from the answers; {spelled('scale')} sets another."
        )
    firsts = np.unique(images.codes, return_index=True)[1]
    labels, label_notes = read_labels(table.take(firsts), layout, images.texts.tolist(), manifest)
    trials = Trials(
        source=table,
        roles=found,
        layout=layout,
        raters=rows.raters,
        images=images,
        ratings=ratings,
        order=rows.order,
        scale=(low, high),
        labels=labels.set_axis(images.texts).rename_axis("image"),
        notes=notes + label_notes,
        inputs=gathered.inputs,
        paths=gathered.paths,
    )
    trials = _explain_repeats(trials, settled, pooled) if is_unknown else trials
    if trials.roles.rater != found.rater:
        return trials, rater_names(whole, trials.roles.rater)
    return trials, rows.everyone
