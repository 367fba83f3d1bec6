"""The four ways to split a table into a training and a test part, and what each lets us claim."""

from dataclasses import dataclass

import numpy as np

from mscfast.common.checks import Indices, one_of
from mscfast.common.errors import InputError
from mscfast.studies.attributes.design import Design, Grouping

SPLITS = {"both": ("item", "rater"), "raters": ("rater",), "items": ("item",), "rows": ()}
TEST_SHARE = 0.2
MIN_LEVELS = 5
_ATTEMPTS = 200


@dataclass(frozen=True)
class Split:
    """The rows on each side. When both groupings are held out, some rows are on neither."""

    train: Indices
    test: Indices


@dataclass(frozen=True)
class Scheme:
    """A way to split one table.

    ``generalises_to`` says what a test score holds for. ``conditional_on`` names the groupings that sit on
    both sides, or is empty.
    """

    name: str
    held_out: tuple[Grouping, ...]
    generalises_to: str
    conditional_on: str

    def draw(self, design: Design, rows: Indices, generator: np.random.Generator) -> Split:
        """Hold out a fifth of the levels of each grouping among ``rows``, or else a fifth of the rows."""
        keys = [grouping.codes[rows] for grouping in self.held_out] or [rows]
        # Unbalanced tables can give a test part with hardly any rows, whose R² would mean nothing.
        fewest = max(2, 0.25 * TEST_SHARE ** len(keys) * len(rows))
        for _ in range(_ATTEMPTS):
            new = np.array([_choose_levels(key, generator) for key in keys])
            split = Split(rows[~new.any(axis=0)], rows[new.all(axis=0)])
            if all(len(part) >= fewest and np.ptp(design.y[part]) for part in (split.train, split.test)):
                return split
        raise InputError(
            f"The table is too small or too sparse for --split {self.name}: no split leaves enough rows, "
            f"with differing values of {design.response!r}, on each side."
        )


def _choose_levels(codes: Indices, generator: np.random.Generator) -> "np.ndarray":
    levels = np.unique(codes)
    return np.isin(codes, generator.choice(levels, max(1, round(TEST_SHARE * len(levels))), replace=False))


def choose_scheme(design: Design, name: str | None) -> Scheme:
    """Return the named way to split; by default, the one that holds out every grouping."""
    present = {role: design.groupings[role] for role in ("item", "rater") if role in design.groupings}
    plurals = {"item": "items", "rater": "raters"}
    if "scene" in design.groupings:
        present["item"], plurals["item"] = design.groupings["scene"], "scenes"
    if name is None:
        name = next(split for split, roles in SPLITS.items() if roles == tuple(present))
    held = SPLITS[one_of("split", name, SPLITS)]
    for role in held:
        if role not in present:
            raise InputError(f"--split {name} needs the {role}'s column. Name it with --{role}.")
        if (count := len(present[role].labels)) < MIN_LEVELS:
            raise InputError(
                f"{present[role].name!r} has {count} level(s), and holding out {plurals[role]} takes "
                f"{MIN_LEVELS}. Choose a --split that keeps them on both sides."
            )
    new = " and ".join(f"new {plurals[role]}" for role in reversed(held)) or "new rows"
    shared = " and ".join(
        plurals[role] for role in reversed(present) if role not in held and present[role].repeats
    )
    return Scheme(
        name,
        tuple(present[role] for role in held),
        new + (f", with these same {shared}" if shared else ""),
        f"these {shared}" if shared else "",
    )


def known_raters_scheme(design: Design, scheme: Scheme) -> Scheme:
    """Return the scheme that is like ``scheme``, but keeps every rater on both sides."""
    return choose_scheme(design, "items" if "item" in SPLITS[scheme.name] else "rows")


@dataclass(frozen=True)
class Inference:
    """Whether an analysis has p-values, what they hold for, and a sentence on any that are withheld."""

    given: bool
    scope: str
    caveat: str = ""


def missing_grouping(design: Design) -> str:
    """Return a sentence that asks for a grouping without which no test is valid, if one is missing."""
    for role, column in design.unnamed.items():
        return f"Values of {column!r} repeat, so it looks like the {role}: name it with --{role}."
    if "rater" in design.groupings and "item" not in design.groupings:
        return "Raters probably judged the same items: name the item's column with --item."
    return ""


def choose_inference(design: Design, scheme: Scheme, conditional_p: bool) -> Inference:
    """Give p-values only where the test part is new in every way, or as conditional ones on request."""
    request = missing_grouping(design)
    no_item = "rater" in design.groupings and "item" not in design.groupings
    if request and (no_item or not conditional_p):
        return Inference(False, "not given", f"There are no p- or t-values, as they would mislead. {request}")
    shared = scheme.conditional_on or (request and f"these {' and '.join(f'{r}s' for r in design.unnamed)}")
    if not shared:
        return Inference(True, scheme.generalises_to)
    if conditional_p:
        caveat = f"The p-values are conditional on {shared}, and say nothing about others."
        return Inference(True, f"conditional on {shared}", caveat)
    return Inference(
        False,
        "not given",
        f"There are no p-values: {shared} are on both sides of each split, where a model can learn them "
        "instead of the attributes. Ask for conditional ones with --conditional-p.",
    )
