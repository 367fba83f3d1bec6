"""The four ways to split a table into a training and a test part, and what each lets us claim."""

from dataclasses import dataclass

from mscfast.common.display import worded
from mscfast.common.errors import InputError
from mscfast.common.options import spelled
from mscfast.selection import Sample
from mscfast.studies.attributes.design import Design

SPLITS = {"both": ("item", "rater"), "raters": ("rater",), "items": ("item",), "rows": ()}
MIN_LEVELS = 5


@dataclass(frozen=True)
class Scheme:
    """A way to split one table: the groupings that are ``held_out``, and those on both sides, by role."""

    name: str
    held_out: tuple[str, ...]
    shared: tuple[str, ...]

    def sample(self, design: Design) -> Sample:
        """Return the design's rows, to be split in this way."""
        held_out = tuple(design.groupings[role].codes for role in self.held_out)
        return Sample(design.values, design.y, held_out, design.case_of)


def choose_scheme(design: Design, name: str | None) -> Scheme:
    """Return the named way to split; by default, the one that holds out every grouping."""
    present = {role: role for role in ("item", "rater") if role in design.groupings}
    if "scene" in design.groupings:
        present["item"] = "scene"
    name = name or next(split for split, roles in SPLITS.items() if roles == tuple(present))
    for role in SPLITS[name]:
        if role not in present:
            raise InputError(
                f"{spelled('split', name)} needs the {role}'s column. Name it with {spelled(role)}."
            )
        grouping = design.groupings[present[role]]
        if len(grouping.labels) < MIN_LEVELS:
            others = tuple(other for other in SPLITS[name] if other != role)
            without = next(split for split, roles in SPLITS.items() if roles == others)
            raise InputError(
                f"{grouping.name!r} has {len(grouping.labels)} level(s), and holding out {present[role]}s "
                f"takes {MIN_LEVELS}. With {spelled('split', without)} they stay on both sides."
            )
    held_out = tuple(present[role] for role in SPLITS[name])
    kept = (role for role in present.values() if role not in held_out and design.groupings[role].repeats)
    return Scheme(name, held_out, tuple(kept))


def known_raters_scheme(design: Design, scheme: Scheme) -> Scheme:
    """Return the scheme that is like ``scheme``, but keeps every rater on both sides."""
    return choose_scheme(design, "items" if "item" in SPLITS[scheme.name] else "rows")


@dataclass(frozen=True)
class Inference:
    """Whether a model has p-values and intervals, and what they hold for.

    Attributes
    ----------
    given : bool
    scheme : Scheme
    missing : (str, str) or None
        The role of a grouping that is not named, and the column that looks like it, if there is one.
    """

    given: bool
    scheme: Scheme
    missing: tuple[str, str] | None = None

    @property
    def is_conditional(self) -> bool:
        """Whether there are p-values that say nothing about other raters or items."""
        return self.given and bool(self.scheme.shared or self.missing)

    @property
    def scope(self) -> str:
        """What the p-values hold for, in words."""
        return str(worded(self, "scope"))

    @property
    def caveat(self) -> str:
        """A sentence on p-values that are withheld or conditional, or else nothing."""
        return str(worded(self, "caveat"))


def missing_grouping(design: Design) -> tuple[str, str] | None:
    """Return the role and the likely column of any missing grouping, without which no test is valid."""
    no_item = "rater" in design.groupings and "item" not in design.groupings
    if design.unnamed:
        column, role = next(iter(design.unnamed.items()))
        return "item" if no_item else role, column
    return ("item", "") if no_item else None


def choose_inference(design: Design, scheme: Scheme, conditional_p: bool) -> Inference:
    """Give p-values only where the test part is new in every way, or as conditional ones on request."""
    missing = missing_grouping(design)
    no_item = "rater" in design.groupings and "item" not in design.groupings
    return Inference(not no_item and (conditional_p or not (missing or scheme.shared)), scheme, missing)
