"""Starting a study in a folder, or taking it up again, unless its answers would no longer be comparable."""

import json
import secrets
import sqlite3
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from mscfast.collect.database import open_database, transaction
from mscfast.collect.pictures import Stimulus, copy_path, find_manifests, prepare_copies
from mscfast.collect.procedure import CONSENT, Procedure, preset_values
from mscfast.collect.procedure_file import PROCEDURE_FILE, procedure_from, read_procedure, write_procedure
from mscfast.common.errors import InputError, listing, suggestion
from mscfast.common.options import spelled
from mscfast.common.runner import Progress
from mscfast.images.originals import find_originals

_WAYS_OUT = "Undo that, or name a new folder. If the answers were only a try-out, first delete those raters."


@dataclass(frozen=True)
class Study:
    """An open study. ``copies`` has the file of each picture, by its id; ``notes`` are for the researcher."""

    folder: Path
    database: sqlite3.Connection
    procedure: Procedure
    name: str
    secret: str
    copies: dict[int, Path]
    notes: list[str]


def stored_procedure(database: sqlite3.Connection) -> Procedure | None:
    """Return the settings of a study's last start."""
    row = database.execute("SELECT content FROM procedures ORDER BY id DESC").fetchone()
    return procedure_from(json.loads(row[0])) if row else None


def _stored_pictures(database: sqlite3.Connection) -> dict[int, Stimulus]:
    rows = database.execute("SELECT id, name, scene, category, digest, stamp FROM pictures")
    return {number: Stimulus(*rest) for number, *rest in rows}


def _check_given(procedure: Procedure, given: Mapping[str, Any], file: Path) -> None:
    for name, value in given.items():
        if getattr(procedure, name) != value:
            raise InputError(
                f"{spelled(name, value)} contradicts {name} = {getattr(procedure, name)} in {file}, "
                "which holds this study's settings. Make the change there."
            )


def _check_training_pictures(procedure: Procedure, pictures: Sequence[Stimulus]) -> None:
    names = {picture.name for picture in pictures}
    for name in procedure.training_pictures:
        if name not in names:
            raise InputError(f"The training picture {name!r} is not in the set. {suggestion(name, names)}")
    if names <= set(procedure.training_pictures):
        raise InputError("Every picture is among the training_pictures, which leaves none to rate.")


def _set_changes(before: Mapping[str, Stimulus], pictures: Sequence[Stimulus]) -> str:
    now = {picture.name: picture for picture in pictures}
    both = [(picture, before[name]) for name, picture in now.items() if name in before]
    changes = {
        "new": [name for name in now if name not in before],
        "missing or unreadable": [name for name in before if name not in now],
        "edited": [new.name for new, old in both if new.digest != old.digest],
        "of another scene or category": [
            new.name for new, old in both if (new.scene, new.category) != (old.scene, old.category)
        ],
    }
    return "; ".join(f"{how}: {listing(names)}" for how, names in changes.items() if names)


def _begin_anew(database: sqlite3.Connection, procedure: Procedure, pictures: Sequence[Stimulus]) -> None:
    """Replace the pictures of a study without answers, and forget the plans made with the old ones."""
    for table in ("pictures", "tally", "networks", "raters", "trials", "platform_ids"):
        database.execute(f"DELETE FROM {table}")
    numbered = list(enumerate(pictures))
    database.executemany("INSERT INTO pictures VALUES (?, ?, ?, ?, ?, ?)", [(n, *one) for n, one in numbered])
    # A digest is as good as a random number, and makes a simulation repeatable.
    database.executemany(
        "INSERT INTO tally VALUES (?, 0, 0, ?)",
        [
            (n, int(one.digest[:8], 16) // 2)
            for n, one in numbered
            if one.name not in procedure.training_pictures
        ],
    )


def _has_answers(database: sqlite3.Connection) -> bool:
    return bool(database.execute("SELECT 1 FROM raters WHERE position").fetchone())


def _fixed_changes(database: sqlite3.Connection, procedure: Procedure) -> list[str]:
    """Return the fixed settings that have changed, which is refused if there are answers."""
    stored = stored_procedure(database)
    changed = procedure.fixed_differences(stored) if stored else []
    if changed and _has_answers(database):
        raise InputError(
            f"This study has answers, which could not be compared with those given after a change to "
            f"{listing(changed)} in {PROCEDURE_FILE}. {_WAYS_OUT}"
        )
    return changed


def store_study(database: sqlite3.Connection, procedure: Procedure, pictures: Sequence[Stimulus]) -> None:
    """Record a study's settings and pictures. Raises `InputError` for a change that its answers forbid."""
    _check_training_pictures(procedure, pictures)
    numbered = _stored_pictures(database)
    before = {picture.name: picture for picture in numbered.values()}
    set_changes = _set_changes(before, pictures)
    if set_changes and _has_answers(database):
        raise InputError(
            f"This study has answers, and its pictures have changed ({set_changes}). {_WAYS_OUT}"
        )
    with transaction(database):
        if _fixed_changes(database, procedure) or set_changes:
            _begin_anew(database, procedure, pictures)
        else:
            stamps = {picture.name: picture.stamp for picture in pictures}
            database.executemany(
                "UPDATE pictures SET stamp = ? WHERE id = ?",
                [(stamps[old.name], n) for n, old in numbered.items() if old.stamp != stamps[old.name]],
            )
        if procedure != stored_procedure(database):
            content = json.dumps(asdict(procedure))
            database.execute("INSERT INTO procedures (since, content) VALUES (?, ?)", [time.time(), content])
        if not database.execute("SELECT 1 FROM study").fetchone():
            database.execute(
                "INSERT INTO study VALUES (?, ?, 0)", [secrets.token_hex(8), secrets.token_hex(16)]
            )


def _remarks(procedure: Procedure, pictures: Sequence[Stimulus]) -> Iterator[str]:
    rated = [picture for picture in pictures if picture.name not in procedure.training_pictures]
    scenes = len({picture.scene or picture.name for picture in rated})
    if procedure.per_rater > scenes:
        yield f"Each rater rates {scenes:,} pictures, not {procedure.per_rater:,}: there are no more scenes."
    spare = max(0, scenes - procedure.per_rater) + len(pictures) - len(rated)
    if procedure.training > spare:
        yield "The set is small, so raters will rate pictures that they have seen in training."
    if procedure.consent == CONSENT:
        yield f"The consent text is a stand-in. Put your approved one in {PROCEDURE_FILE} before you recruit."


@contextmanager
def open_study(
    paths: Sequence[Path],
    folder: Path,
    *,
    preset: str | None = None,
    given: Mapping[str, Any] | None = None,
    manifest: Path | None = None,
    new_link: bool = False,
    progress: Progress | None = None,
) -> Iterator[Study]:
    """Yield the study of the pictures in ``paths``, ready to be served from ``folder``.

    The first time, its settings are a ``preset`` with the ``given`` changes, and are written to
    ``study.toml``. Afterwards that file holds them. ``new_link`` replaces the researcher's secret.

    Raises `InputError` if the settings or pictures cannot be used, or have changed under existing answers.
    """
    given, file = given or {}, folder / PROCEDURE_FILE
    found = find_originals(paths, folder)
    manifests = [manifest] if manifest else find_manifests(paths)
    if len(manifests) > 1:
        raise InputError(f"There are several manifests: {listing(manifests)}. Give {spelled('manifest')}.")
    manifest = next(iter(manifests), None)
    notes = [found.passed_over_sentence()] if found.skipped else []
    if manifest:
        notes.append(f"Scenes and categories are from {manifest}.")
    with open_database(folder) as database:
        procedure = read_procedure(file) if file.exists() else stored_procedure(database)
        if procedure is None:
            procedure = Procedure(**preset_values(preset or "msc", len(found.sources)) | dict(given))
        elif preset:
            notes.append(f"The settings are those of {file}: {spelled('preset')} only starts a new study.")
        _check_given(procedure, given, file)
        _fixed_changes(database, procedure)  # before the slow part
        known = {picture.name: picture for picture in _stored_pictures(database).values()}
        prepared = prepare_copies(found.sources, manifest, folder, procedure, known, progress)
        store_study(database, procedure, prepared.pictures)
        if not file.exists():
            write_procedure(procedure, file)
        if new_link:
            database.execute("UPDATE study SET secret = ?", [secrets.token_hex(16)])
        notes += [f"Left out: {why}" for why in prepared.failures.values()]
        notes += [*prepared.notes, *_remarks(procedure, prepared.pictures)]
        copies = {
            n: copy_path(folder, one.digest, procedure) for n, one in _stored_pictures(database).items()
        }
        name, secret = database.execute("SELECT name, secret FROM study").fetchone()
        yield Study(folder, database, procedure, name, secret, copies, notes)
