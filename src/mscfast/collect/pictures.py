"""A study's pictures: their scenes, and the copies that raters are sent.

A copy is upright, in sRGB and of one format, and holds nothing but pixels: no name, camera or place.
"""

import hashlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from mscfast.collect.procedure import Procedure
from mscfast.common.checks import Pixels
from mscfast.common.runner import Progress
from mscfast.data.names import parse_name
from mscfast.images import Source
from mscfast.images.prepare import resize
from mscfast.images.saving import for_each_picture, save_picture

COPIES = ".pictures"  # hidden, so that a search for pictures passes it over
MANIFEST = "manifest.csv"


class Stimulus(NamedTuple):
    """A row of the table ``pictures``."""

    name: str
    scene: str | None
    category: str | None
    digest: str
    stamp: str


def copy_path(folder: Path, digest: str, procedure: Procedure) -> Path:
    """Return where a study keeps its copy of the picture with this digest."""
    return folder / COPIES / f"{digest[:32]}-{procedure.longer_side}.{procedure.picture_format}"


def find_manifests(paths: Sequence[Path]) -> list[Path]:
    """Return the manifests that ``mscfast augment`` left in these folders."""
    return [path / MANIFEST for path in paths if (path / MANIFEST).is_file()]


def _labels(names: list[str], manifest: Path | None) -> tuple[list[tuple[str | None, str | None]], list[str]]:
    """Return each picture's scene and category, and notes. Names count only where they show edits."""
    if manifest is None:
        parsed = [parse_name(name) for name in names]
        has_edits = len({name.scene for name in parsed}) < len(names)
        return [(name.scene, name.category) if has_edits else (None, None) for name in parsed], []
    import numpy as np

    from mscfast.ratings.scenes import _from_manifest
    from mscfast.tables import read_table

    labels, notes = _from_manifest(read_table(manifest), np.array(names, object), "the pictures")
    return list(zip(labels["scene"], labels["category"], strict=True)), notes


class Prepared(NamedTuple):
    """The pictures that can be shown, why each other one cannot, by its name, and remarks on the manifest."""

    pictures: list[Stimulus]
    failures: dict[str, str]
    notes: list[str]


def prepare_copies(
    sources: Sequence[Source],
    manifest: Path | None,
    folder: Path,
    procedure: Procedure,
    known: Mapping[str, Stimulus],
    progress: Progress | None,
) -> Prepared:
    """Make the copies that a study lacks. ``known`` has the pictures of its last start, by name."""
    labels, notes = _labels([source.name for source in sources], manifest)
    stamps = {source.name: source.stamp() for source in sources}
    digests = {
        name: picture.digest
        for name, picture in known.items()
        if picture.stamp == stamps.get(name) and copy_path(folder, picture.digest, procedure).is_file()
    }

    def copy(source: Source, rgb: Pixels) -> None:
        with source.open() as file:
            digest = hashlib.sha256(file.read()).hexdigest()
        if not (path := copy_path(folder, digest, procedure)).is_file():
            too_large = max(rgb.shape[:2]) > procedure.longer_side
            save_picture(resize(rgb, longer_side=procedure.longer_side) if too_large else rgb, path)
        digests[source.name] = digest

    failures = {}
    if lacking := [source for source in sources if source.name not in digests]:
        # With a ready one among them, a few unreadable pictures do not count as a set that failed whole.
        ready = [source for source in sources if source.name in digests]
        failures = for_each_picture(lacking + ready[:1], copy, None, progress)
    pictures = [
        Stimulus(source.name, *label, digests[source.name], stamps[source.name])
        for source, label in zip(sources, labels, strict=True)
        if source.name in digests
    ]
    return Prepared(pictures, failures, notes)
