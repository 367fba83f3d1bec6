"""The rated sets of a study: their scores on one scale, their categories and their scenes."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import PurePath

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mscfast.common.checks import Floats, Indices
from mscfast.common.errors import InputError, listing
from mscfast.ratings import CATEGORIES, Scores, score_votes
from mscfast.studies.validation.settings import LEAST_IMAGES
from mscfast.tables import TableLike


@dataclass(frozen=True)
class Comparison:
    """Another rated set to hold the main one against, as the MSC paper does with AVA.

    Parameters
    ----------
    ratings : path, DataFrame or Scores
    qips : path or DataFrame, optional
        Without image properties the set is compared on balance alone.
    name : str, optional
    """

    ratings: TableLike | Scores
    qips: TableLike | None = None
    name: str | None = None


@dataclass(eq=False)
class RatedSet:
    """A set's scored images.

    ``table`` has the columns ``image``, ``score`` (on the study's scale), ``category``, ``scene`` (a code)
    and perhaps ``vote_mean``. ``qips`` has those of its rows that were measured, under their index.
    """

    name: str
    scores: Scores
    table: pd.DataFrame
    seed: int
    by_scene: bool
    qips: pd.DataFrame | None = None
    inputs: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    unmatched: dict[str, list[str]] = field(default_factory=dict)

    def of_category(self, category: str) -> pd.DataFrame:
        """Return the rows of the originals, or of one kind of edit."""
        return self.table[self.table["category"] == category]


@dataclass(frozen=True, eq=False)
class Sample:
    """What the figures call a set: a whole rated set, or its originals."""

    label: str
    source: RatedSet
    members: NDArray[np.bool_]

    @property
    def scores(self) -> Floats:
        """The members' scores."""
        return self.source.table["score"].to_numpy()[self.members]

    @property
    def measured(self) -> Indices:
        """The rows of the source, members or not, that have image properties."""
        return np.empty(0, np.intp) if self.source.qips is None else self.source.qips.index.to_numpy()

    @property
    def n_measured(self) -> int:
        """How many members have image properties."""
        return int(self.members[self.measured].sum())

    def groups(self, rows: Indices | slice) -> Indices | None:
        """Return the units in which these rows of the source are resampled, unless they are single images."""
        return self.source.table["scene"].to_numpy()[rows] if self.source.by_scene else None


def load_set(
    given: Comparison,
    fallback_name: str,
    scale: tuple[float, float] | None,
    seed: int,
    by_scene: bool,
    workers: int | None,
) -> RatedSet:
    """Score a set, and map its scores linearly onto ``scale`` if there is one."""
    scores = (
        given.ratings if isinstance(given.ratings, Scores) else score_votes(given.ratings, workers=workers)
    )
    file = next(iter(scores.inputs))
    named_file = PurePath(file).stem if PurePath(file).suffix else fallback_name
    name = given.name or {"msc": "MSC", "ava": "AVA"}.get(str(scores.layout.kind), named_file)

    table = scores.table.filter(["image", "vote_mean", "category", "scene"]).assign(score=scores.score)
    table = table.dropna(subset="score").reset_index(drop=True)
    if len(table) < LEAST_IMAGES:
        raise InputError(
            f"{file} has {len(table)} scored images, and a validation needs at least {LEAST_IMAGES}."
        )
    (low, high), onto = scores.span, scale or scores.span
    notes = list(scores.notes)
    if not table["score"].between(low, high).all():
        outside = table["image"][~table["score"].between(low, high)]
        raise InputError(f"{file}: scores lie outside {low:g} to {high:g} for {listing(outside)}.")
    if (low, high) != onto:
        table["score"] = np.interp(table["score"], (low, high), onto)
        notes.append(
            f"Its scores were mapped linearly from {low:g} to {high:g} onto {onto[0]:g} to {onto[1]:g}."
        )
    if "vote_mean" in table:  # a mean cannot reach the outer halves of the end categories
        table["vote_mean"] = np.interp(table["vote_mean"], (low + 0.5, high - 0.5), onto)
    if "category" not in table:
        table["category"] = "original"
    if unknown := int((~table["category"].isin(CATEGORIES)).sum()):
        notes.append(f"{unknown:,} images of unknown category count neither as originals nor as edits.")
    table["scene"] = _scene_codes(table.get("scene", pd.Series("", index=table.index)))
    by_scene &= bool(table["scene"].duplicated().any())
    if by_scene and table["scene"].nunique() < LEAST_IMAGES:
        raise InputError(
            f"{file} has only {table['scene'].nunique()} scenes, too few to resample. Give --resample images."
        )
    return RatedSet(name, scores, table, seed, by_scene, inputs=dict(scores.inputs), notes=notes)


def _scene_codes(scenes: "pd.Series[str]") -> Indices:
    """Return a code for each scene. An image without one is a scene of its own."""
    codes, _ = pd.factorize(scenes)
    return np.where(scenes == "", len(codes) + np.arange(len(codes)), codes)


def samples_of(main: RatedSet, others: Iterable[RatedSet]) -> list[Sample]:
    """Return the whole main set, its originals if there are enough of them beside edits, and the others."""
    original = (main.table["category"] == "original").to_numpy()
    everything = np.ones(len(original), bool)
    samples = [Sample(main.name, main, everything)]
    if LEAST_IMAGES <= original.sum() < len(original):
        samples = [
            Sample(f"{main.name} all", main, everything),
            Sample(f"{main.name} originals", main, original),
        ]
    for other in others:
        taken = {main.name, *(sample.label for sample in samples)}
        other.name += f" ({len(samples) + 1})" if other.name in taken else ""
        samples.append(Sample(other.name, other, np.ones(len(other.table), bool)))
    return samples
