"""Telling the layout of a vote table, and which column holds what."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from mscfast.common.checks import one_of, real_number
from mscfast.common.errors import InputError, listing
from mscfast.ratings.columns import LAYOUTS
from mscfast.tables import Table

_IMAGE = "image img_file filename image_name image_id image_file file picture stimulus item img photo name id"
_RATER = (
    "rater rater_id subject subject_id subj_id participant participant_id observer user user_id worker_id"
)
_RATING = "rating vote response answer score"
_SCORE = "mu score mos mean_rating mean_score rating"
_TOTAL = "c_total total n_votes total_votes num_votes n"
_ORDER = "trial trial_number trial_index order"

# "votes_3", "c3", "3", "-3", "3 stars", "5 (very beautiful)"
_NUMBERED = re.compile(r"(?P<stem>\D*?)(?P<number>(^-)?\d{1,5})(\.0)?(stars?|[\s_:=(-]\D*)?")
_NAMELESS = re.compile(r"column \d+|Unnamed: \d+")
_PEOPLE = re.compile(r"(rater|subj(ect)?|participant|observer|judge|user|worker|annotator|person|pp|p|s|r)")
_LEAST_UNNAMED = 3


@dataclass(frozen=True, kw_only=True)
class Layout:
    """What a vote table holds, and where. Whatever is not given is found, where that is unambiguous.

    Parameters
    ----------
    kind : {"msc", "ava", "shares", "wide", "long", "scores"}
        The MSC table; AVA.txt; shares with a total, as in KonIQ; a count for each category; a row for each
        trial; or a ready score for each image.
    image : str
        The column of image names.
    counts : list of str
        The columns of counts or shares, lowest category first.
    total : str
        The column with the number of votes behind the shares.
    rater : str or list of str
        The column that names the rater, or several that do so together.
    rating, order : str
        The columns of a trial's answer and of its place in the session. The default is the row order.
    score : str
        The column of ready scores.
    category, scene : str
        The columns that say which images are edits, and which belong together.
    scale : (low, high)
        The lowest and highest answer that raters could give.
    missing : float
        A number that stands for no answer or no score, such as -99.

    Examples
    --------
    >>> layout = Layout(rater=["experiment", "subjID"], rating="beauty", scale=(1, 7))
    """

    kind: str | None = None
    image: str | None = None
    counts: Sequence[str] = ()
    total: str | None = None
    rater: Sequence[str] = ()
    rating: str | None = None
    order: str | None = None
    score: str | None = None
    category: str | None = None
    scene: str | None = None
    scale: tuple[float, float] | None = None
    missing: float | None = None

    def __post_init__(self) -> None:
        if self.kind is not None:
            one_of("The layout", self.kind, LAYOUTS)
        for field in ("counts", "rater"):
            names = getattr(self, field) or ()
            object.__setattr__(self, field, (names,) if isinstance(names, str) else tuple(names))
        if self.scale is not None:
            ends = [real_number("Each end of scale", end) for end in np.ravel(self.scale).tolist()]
            if len(ends) != 2 or ends[0] >= ends[1]:
                raise InputError(f"scale must be a low end and a higher one, not {self.scale!r}.")


def complete_layout(table: Table, given: Layout) -> Layout:
    """Return the layout with its kind and every column that this kind needs."""
    named = {
        field: table.column(name)
        for field in ("image", "total", "rating", "order", "score", "category", "scene")
        if (name := getattr(given, field)) is not None
    }
    layout = replace(
        given,
        counts=[*map(table.column, given.counts)],
        rater=[*map(table.column, given.rater)],
        **named,  # type: ignore[arg-type]
    )
    kind = layout.kind or _kind(table, layout)
    layout = replace(layout, kind=kind)
    if kind in ("msc", "ava"):
        first, categories = (0, 5) if kind == "msc" else (1, 10)
        first = table.columns.index(
            layout.image or _named(table, _IMAGE) or table.columns[min(first, len(table.columns) - 1)]
        )
        image, *counts = table.columns[first : first + 1 + categories]
        if len(counts) < categories and not layout.counts:
            raise InputError(
                f"The {kind.upper()} layout has {categories} columns of votes after {image!r}, but "
                f"{table.name} has too few columns there. Name them with --counts."
            )
        return replace(layout, image=image, counts=layout.counts or counts)
    layout = replace(layout, image=layout.image or _image(table, layout))
    if kind == "long":
        return _with_trials(table, layout)
    if kind == "scores":
        score = layout.score or _named(table, _SCORE)
        return replace(layout, score=score or _only_number_column(table, layout, "score"))
    return _with_counts(table, layout)


def _named(table: Table, spellings: str) -> str | None:
    return table.find(*spellings.split())


def _kind(table: Table, layout: Layout) -> str:
    if layout.counts or layout.total:
        return "wide"
    if layout.score:
        return "scores"
    if layout.rater or layout.rating or layout.order or (_named(table, _RATER) and _named(table, _RATING)):
        return "long"
    if _is_msc(table):
        return "msc"
    if len(table.columns) == 15 and _is_headless(table) and all(map(table.is_numeric, table.columns)):
        return "ava"
    if any(len(run) > 2 for run in _numbered_runs(table, None)):
        return "wide"
    if _named(table, _RATER):
        return "long"
    if _named(table, _RATING) and (image := _image(table, layout)):
        return "long" if len(set(table.text(image))) < 0.75 * len(table) else "scores"
    return "scores" if _named(table, _SCORE) else "wide"


def _is_headless(table: Table) -> bool:
    return not table.has_header or table.columns == [*map(str, range(len(table.columns)))]


def _is_msc(table: Table) -> bool:
    if len(table.columns) >= 26:  # the paper fixes the places, whatever the headers say
        numeric = "".join(".#"[table.is_numeric(column)] for column in table.columns[:26])
        if re.fullmatch(r".#{5}\.#.{4}\.#{5}\.#{7}", numeric):
            return True
    return bool(table.find("Mu") and table.find("FminsearchFVAL", "FVAL"))


def _image(table: Table, layout: Layout) -> str | None:
    """Return the column with a usual name, else the first of text, else the first unless it holds votes."""
    if found := _named(table, _IMAGE):
        return found
    taken = {*layout.counts, *layout.rater, layout.total, layout.rating, layout.order, layout.score}
    taken |= {layout.category, layout.scene, _named(table, _RATER), _named(table, _RATING)}
    free = [column for column in table.columns if column not in taken]
    first = table.columns[0]
    if first not in free:
        return next((column for column in free if not table.is_numeric(column)), None)
    in_a_run = any(first in run.values() for run in _numbered_runs(table, None))
    return None if in_a_run and table.is_numeric(first) else first


def _numbered_runs(table: Table, image: str | None) -> list[dict[int, str]]:
    """Return each family of columns such as ``c1``, ``c2``, …, by their numbers."""
    families: defaultdict[str, dict[int, str]] = defaultdict(dict)
    for column in table.columns:
        parts = _NUMBERED.fullmatch(column.casefold())
        if parts and column != image and not _NAMELESS.fullmatch(column):
            families[parts["stem"].strip(" _-.")].setdefault(int(parts["number"]), column)
    return [
        dict(sorted(run.items()))
        for stem, run in families.items()
        if len(run) > 1 and not _PEOPLE.fullmatch(stem)
    ]


def _number_columns(table: Table, layout: Layout) -> list[str]:
    taken = {layout.image, layout.total, layout.order, layout.category, layout.scene, *layout.rater}
    return [column for column in table.columns if column not in taken and table.is_numeric(column)]


def _only_number_column(table: Table, layout: Layout, option: str) -> str:
    candidates = _number_columns(table, layout)
    if len(candidates) != 1:
        choices = f", from: {listing(candidates, 20)}" if candidates else ""
        raise InputError(
            f"Cannot tell which column of {table.name} is the {option}. Name it with --{option}{choices}."
        )
    return candidates[0]


def _with_trials(table: Table, layout: Layout) -> Layout:
    if layout.image is None:
        raise InputError(f"Cannot tell which column of {table.name} names the images. Name it with --image.")
    rater = layout.rater or [*filter(None, [_named(table, _RATER)])]
    layout = replace(layout, rater=rater, order=layout.order or _named(table, _ORDER))
    return replace(
        layout, rating=layout.rating or _named(table, _RATING) or _only_number_column(table, layout, "rating")
    )


def _with_counts(table: Table, layout: Layout) -> Layout:
    if layout.counts:
        if len(set(layout.counts)) < max(2, len(layout.counts)):
            raise InputError(f"--counts needs two or more different columns, not {listing(layout.counts)}.")
        found = _named(table, _TOTAL)
        return replace(layout, total=layout.total or (None if found in layout.counts else found))
    layout = replace(layout, total=layout.total or _named(table, _TOTAL))
    runs = _numbered_runs(table, layout.image)
    runs = [run for run in runs if len(run) > 2] or runs
    if len(runs) == 1:
        low, high = min(runs[0]), max(runs[0])
        if absent := sorted(set(range(low, high)) - set(runs[0])):
            raise InputError(
                f"{table.name} has the columns {listing(runs[0].values())}, but none numbered {absent[0]}. "
                "Add it, or name the columns of counts with --counts."
            )
        return replace(layout, counts=[*runs[0].values()], scale=layout.scale or (low, high))
    candidates = _number_columns(table, layout)
    if not runs and len(candidates) >= _LEAST_UNNAMED and _are_histograms(table, layout, candidates):
        return replace(layout, counts=candidates)
    raise InputError(
        f"Cannot tell which columns of {table.name} hold the votes; it has {listing(table.columns, 20)}. "
        "Name a column for each category with --counts, lowest first; or, if each row is one rater's "
        "answer to one image, name --rater, --image and --rating."
    )


def _are_histograms(table: Table, layout: Layout, columns: list[str]) -> bool:
    """Columns without numbers in their names are votes if they have no names, or add up to the same total."""
    if all(map(_NAMELESS.fullmatch, columns)):
        return True
    sums = np.sum([table.numbers(column) for column in columns], axis=0)
    if layout.total:
        return bool(np.mean((sums == table.numbers(layout.total)) | (np.abs(sums - 1) < 0.03)) > 0.5)
    return len(sums) > 2 and bool(np.mean(sums == np.median(sums[sums > 0].tolist() or [0])) > 0.75)
