"""Joining two tables by picture name, where one says ``385`` and the other ``sub/385.jpg``."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mscfast.common.checks import Indices
from mscfast.common.errors import InputError, listing
from mscfast.common.files import split_picture_suffix
from mscfast.data.keys import id_text
from mscfast.tables.cells import plain, unguard


@dataclass(frozen=True)
class Join:
    """The positions of the matched rows on each side, in the left's order, and the names left over."""

    left: Indices
    right: Indices
    only_left: list[str]
    only_right: list[str]


def spelling(name: str) -> str:
    """Undo what differs between systems: slashes, accents, spaces, and a spreadsheet's apostrophes."""
    while name != (bare := unguard(name)):
        name = bare
    return plain(name.strip()).replace("\\", "/").removeprefix("./")


def _positions(names: list[str], table: str) -> dict[str, int]:
    spellings = [spelling(name) for name in names]
    positions = {name: position for position, name in enumerate(spellings)}
    if len(positions) < len(names):
        repeated = [repr(name) for name, count in Counter(spellings).items() if count > 1]
        raise InputError(f"Pictures are named more than once in {table}: {listing(repeated)}.")
    return positions


def _tails(stem: str) -> Iterator[str]:
    """Yield a path without its first folder, without its first two, and so on."""
    while "/" in stem:
        stem = stem.partition("/")[2]
        yield stem


def _readings(name: str) -> Iterator[tuple[str, str]]:
    """Yield a name's stem and suffix, and for ``385.0`` also the whole number that was saved as a float."""
    yield split_picture_suffix(name.casefold())
    if (number := id_text(name)) != name:
        yield number, ""


def _near_matches(left: dict[str, int], right: dict[str, int]) -> Iterator[tuple[int, list[int]]]:
    """Yield each left position with the right ones that differ only by folders, suffix or letter case."""
    whole: defaultdict[str, list[tuple[int, str]]] = defaultdict(list)
    ending: defaultdict[str, list[tuple[int, str]]] = defaultdict(list)
    for name, position in right.items():
        for stem, suffix in _readings(name):
            whole[stem].append((position, suffix))
            for tail in _tails(stem):
                ending[tail].append((position, suffix))
    for name, position in left.items():
        others = []
        for stem, suffix in _readings(name):
            near = ending.get(stem, []) + [
                entry for path in (stem, *_tails(stem)) for entry in whole.get(path, [])
            ]
            others += [other for other, its in near if its == suffix or not (suffix and its)]
        yield position, others


def join_names(
    left: Iterable[str],
    right: Iterable[str],
    tables: tuple[str, str] = ("the first table", "the second table"),
) -> Join:
    """Match names that are equal, and then those of which one is the other with more folders or a suffix.

    Messages call the two sides ``tables``.

    Returns
    -------
    Join

    Raises
    ------
    InputError
        If a name is repeated, or fits several on the other side.
    """
    left_names, right_names = [str(name) for name in left], [str(name) for name in right]
    lefts, rights = _positions(left_names, tables[0]), _positions(right_names, tables[1])
    partners = {rights.pop(name): lefts.pop(name) for name in lefts.keys() & rights.keys()}

    def ambiguous(name: str, side: int, others: list[str]) -> InputError:
        return InputError(
            f"{name!r} in {tables[side]} could be any of {listing(map(repr, others))} in {tables[1 - side]}. "
            "Give the folder and suffix in both."
        )

    for position, others in _near_matches(lefts, rights):
        if len(others) > 1:
            raise ambiguous(left_names[position], 0, [right_names[other] for other in others])
        if others and (rival := partners.setdefault(others[0], position)) != position:
            raise ambiguous(right_names[others[0]], 1, [left_names[rival], left_names[position]])

    pairs = np.array(sorted(zip(partners.values(), partners, strict=True)), dtype=np.intp).reshape(-1, 2)
    matched = set(partners.values())
    return Join(
        pairs[:, 0],
        pairs[:, 1],
        [name for position, name in enumerate(left_names) if position not in matched],
        [name for position, name in enumerate(right_names) if position not in partners],
    )


@dataclass(frozen=True)
class Joined:
    """The result of `join_pictures`.

    ``frame`` has a row for each name, empty where ``found`` is false. ``only_left`` and ``only_right`` are
    the pictures that one side lacks, which ``notes`` count and list.
    """

    frame: pd.DataFrame
    found: NDArray[np.bool_]
    only_left: list[str]
    only_right: list[str]
    notes: list[str]


def join_pictures(names: Iterable[str], frame: pd.DataFrame, tables: tuple[str, str]) -> Joined:
    """Give each name its row of ``frame``, which is indexed by picture. Names may repeat, as in trials.

    Returns
    -------
    Joined

    Raises
    ------
    InputError
        If no name is found, or one fits several rows. The message calls the two sides ``tables``.
    """
    codes, pictures = pd.factorize(np.array([*names], object))
    join = join_names(pictures, frame.index, tables)
    if not len(join.left):
        raise InputError(
            f"No picture of {tables[0]} ({listing(map(repr, pictures), 3)}) is named in {tables[1]} "
            f"({listing(map(repr, frame.index), 3)})."
        )
    notes = [
        f"{len(absent):,} of the {total:,} pictures in {here} are not in {there}: {listing(absent, 5)}."
        for absent, total, (here, there) in (
            (join.only_left, len(pictures), tables),
            (join.only_right, len(frame), tables[::-1]),
        )
        if absent
    ]
    rows = frame.iloc[join.right].set_axis(pd.Index(join.left)).reindex(codes).reset_index(drop=True)
    return Joined(rows, np.isin(codes, join.left), join.only_left, join.only_right, notes)
