"""From a table with a row for each trial, or for each screen of a log, to `Trials`."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from mscfast.common.checks import first_true
from mscfast.common.errors import InputError, listing
from mscfast.common.options import spelled
from mscfast.data import repeats, roles, screens
from mscfast.data.answers import read_answers
from mscfast.data.conditions import rows_meeting
from mscfast.data.headers import named_like
from mscfast.data.keys import combined, distinct, ids, nobody, together
from mscfast.data.labels import read_labels
from mscfast.data.layout import Layout
from mscfast.data.order import find_order
from mscfast.data.sources import Gathered, file_label
from mscfast.data.trials import Trials
from mscfast.tables.table import Levels, Table, header_key


@dataclass(frozen=True, kw_only=True)
class Needs:
    """What an analysis tells the reader.

    ``pictures`` are the names that it can join. Without ``image``, a table that names no pictures will do.
    ``uses`` are columns that it models itself, and ``drops_training`` says that it leaves out practice trials.
    """

    pictures: Collection[str] | None = None
    image: bool = True
    uses: Sequence[str] = ()
    drops_training: bool = False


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


def rater_names(table: Table, columns: Sequence[str]) -> Levels:
    """Return each row's rater. An id that a file gives only once holds for all of it; so does its name."""
    files = table.parts.map(file_label)
    if not columns:
        return files if len(files.texts) > 1 else nobody(len(table))
    raters = combined([ids(table, column) for column in columns])
    blank = ~raters.rows_where(bool)
    if not blank.any():
        return raters
    pairs = np.unique([files.codes[~blank], raters.codes[~blank]], axis=1)
    named = np.bincount(pairs[0], minlength=len(files.texts))
    fallback = np.where((named == 0) & (len(files.texts) > 1), files.texts, "")
    once = pairs[:, named[pairs[0]] == 1]
    fallback[once[0]] = raters.texts[once[1]]
    codes = np.where(blank, len(raters.texts) + files.codes, raters.codes)
    return Levels(codes, np.concatenate([raters.texts, fallback])).map(str).take(np.arange(len(table)))


def _rater_columns(
    whole: Table, shown: NDArray[np.bool_], images: Levels, layout: Layout, taken: set[str]
) -> tuple[str, ...]:
    if layout.rater:
        return tuple(map(whole.column, layout.rater))
    table, image = whole.take(shown), images.codes if any(images.texts) else None
    files = table.parts.codes
    # A log may ask for the id on a screen of its own.
    found = roles.headed_rater(table, image, taken) or (
        None if shown.all() else roles.headed_rater(whole.take(~shown), None, taken)
    )
    if found and distinct(files) > 1 and len({*whole.levels(found).texts} - {""}) == 1:
        return ()  # every file has the program's default id
    if not found and image is not None and (distinct(files) == 1 or 2 * distinct(files, image) < len(image)):
        found = roles.crossed_rater(table, image, taken)
    return (found,) if found else ()


def _unfit_files(gathered: Gathered, needed: Sequence[str], rated: Table) -> list[str]:
    """Name the files that gave no rating. Stop if one may hold ratings under other headers."""
    used, keys = set(rated.parts.texts), {header_key(column.partition(".")[0]) for column in needed}
    unfit = {name: columns for name, columns in gathered.files.items() if name not in used}
    known = {
        header_key(column)
        for header in {tuple(gathered.files.get(name, ())) for name in used}
        for column in header
    }
    for name, columns in unfit.items():
        lacks = keys - {header_key(column.partition(".")[0]) for column in columns}
        if lacks and (own := [column for column in columns if header_key(column) not in known]):
            raise InputError(
                f"{name} does not fit the other files: it lacks one of {listing(needed)}, and has "
                f"{listing(own)}. Give it their headers, move it away, or name the files to read."
            )
    return [f"No ratings were found in: {listing(unfit, 20)}."] if unfit else []


def _explain_repeats(trials: Trials, settled: set[str], rater_named: bool) -> Trials:
    """Find why a rater answered a picture more than once, and stop where it may be another question."""
    table, found, image = trials.source, trials.roles, trials.images.codes
    repeats.refuse_several_questions(table, image, settled)
    telling = repeats.telling_columns(
        table, trials.raters.codes, image, {*found.rater, *found.image, found.rating}
    )
    for sample in named_like(telling, "sample") if found.rater else ():
        levels = table.levels(sample)
        if rater_named:
            settled = settled | {sample}
        elif sample not in trials.layout.pool:
            rater = (sample, *found.rater)
            if not repeats.are_other_people(levels, trials.raters.codes, image, trials.ratings):
                raise InputError(
                    f"In {table.name} the same ids rate the same pictures under several values of {sample!r}. If "
                    f"they are different people, give {spelled('rater', [*rater])}; if the same, {spelled('pool', sample)}."
                )
            note = f"The ids start anew in each {sample}, and share no taste: a rater is {' and '.join(rater)} together."
            raters = combined([levels, trials.raters])
            order = find_order(table, raters.codes, trials.layout.order, {*rater, *found.image, found.rating})
            found = replace(found, rater=rater, order=order.columns)
            apart = replace(trials, raters=raters, order=order, roles=found, notes=[*trials.notes, note])
            return _explain_repeats(apart, settled, rater_named)
    if not found.rater:  # then only a few values, which could not be raters, are suspect
        telling = [column for column in telling if len(table.levels(column).texts) <= 4]
    pair = together(trials.raters.codes, image)
    block = repeats.showing_column(table, telling, pair, image, trials.ratings, settled)
    return replace(trials, roles=replace(found, block=block))


def _with_names(
    table: Table, columns: tuple[str, ...], names: Levels, role: str
) -> tuple[Table, tuple[str, ...]]:
    """Put the names as they were read in place of their column, or of none."""
    if len(columns) > 1 or not any(names.texts):
        return table, columns
    column = columns[0] if columns else role if role not in table.columns else "file"
    return table.with_columns({column: names.as_cells()}), (column,)


def read_long(
    gathered: Gathered, layout: Layout, needs: Needs, manifest: Table | None, set_aside: NDArray[np.bool_]
) -> tuple[Trials, Levels]:
    """Return the trials, unanswered ones too, and the rater of every row of the gathered table.

    Rows that are ``set_aside``, as attention checks are, give no trials.
    """
    whole, notes = gathered.table, [*gathered.notes]
    chosen = rows_meeting(whole, layout.where)
    if layout.where:
        notes.append(
            f"{(~chosen).sum():,} of {len(whole):,} rows do not meet {listing(layout.where)}, and are left out."
        )
    if not (chosen := chosen & ~set_aside).any():
        raise InputError(f"No row of {whole.name} is left. {' '.join(notes)}")
    table = whole.take(chosen)
    pooled = {*map(table.column, layout.pool)}
    settled = pooled | {*filter(None, map(table.find, [*needs.uses, *layout.order]))}

    image = _picture_columns(table, layout, needs)
    images = (
        combined([screens.picture_names(table, column) for column in image]) if image else nobody(len(table))
    )
    kept = images.rows_where(bool) if any(images.texts) else np.ones(len(table), bool)
    shown = chosen.copy()
    shown[chosen] = kept
    named = {*image, *filter(None, [layout.rating and roles.named_rating(table, layout.rating)])}
    rater = _rater_columns(whole, shown, images.take(kept), layout, named)
    everyone = rater_names(whole, rater)
    if layout.rating:
        rating = roles.named_rating(table, layout.rating)
    else:
        rating = roles.find_rating(
            table.take(kept), everyone.codes[shown], images.codes[kept], {*image, *rater}
        )
    if rating in (*rater, *image) or (rater and rater == image):
        raise InputError(
            f"The rater, the picture and the rating each need a column of their own in {table.name}."
        )
    if image:
        kept = screens.rating_screens(table, images, rating, pooled)
        screens.refuse_lost_answers(table, image[0], images, rating, kept)
        if not kept.all():
            notes.append(
                f"{(~kept).sum():,} rows are other screens than ratings of a picture, and are left out."
            )
        if not layout.where:
            notes += _unfit_files(gathered, [*image, rating], table.take(kept))
    table, images, raters = table.take(kept), images.take(kept), everyone.take(chosen).take(kept)
    if rater and (row := first_true(~raters.rows_where(bool))) is not None:
        raise InputError(
            f"{table.where(row, rater[-1])}: the rater's name is missing. Write it, or leave such rows out with "
            f"{spelled('where', f'{rater[-1]}!=')}."
        )
    if len(image) == 1 and image[0] not in pooled and layout.kind == "long":
        screens.refuse_stray_names(table, image[0], images)
    if image and not needs.drops_training and not gathered.scales:
        screens.refuse_practice(table, {*settled, *image, *rater, rating})

    from_zero = screens.counts_from_zero(table)
    declared = replace(layout, scale=layout.scale or gathered.scales.get(rating))
    ratings, scale = read_answers(table, rating, declared, from_zero=from_zero)
    if not (declared.scale or layout.labels):
        why = "jsPsych counts its buttons from 0, and so do the scores. " * from_zero
        notes.append(
            f"{why}The scale {scale[0]:g} to {scale[1]:g} is taken from the answers; {spelled('scale')} sets another."
        )
    table, image = _with_names(table, image, images, "image")
    table, rater = _with_names(table, rater, raters, "rater")
    firsts = np.unique(images.codes, return_index=True)[1]
    labels, label_notes = read_labels(table.take(firsts), layout, images.texts.tolist(), manifest)
    order = find_order(table, raters.codes, layout.order, {*rater, *image, rating})
    trials = Trials(
        source=table,
        roles=roles.Roles(rater, image, rating, order.columns, rt=roles.find_rt(table, rating)),
        layout=layout,
        raters=raters,
        images=images,
        ratings=ratings,
        order=order,
        scale=scale,
        labels=labels.set_axis(images.texts).rename_axis("image"),
        notes=notes + label_notes,
        inputs=gathered.inputs | ({manifest.name: manifest.digest} if manifest else {}),
        paths=(*gathered.paths, *filter(None, [manifest and manifest.origin.path])),
    )
    if image and not gathered.scales:
        trials = _explain_repeats(trials, settled, bool(layout.rater))
    return trials, everyone if trials.roles.rater == rater else rater_names(whole, trials.roles.rater)
