"""Reading the ratings of a study that ``mscfast collect`` serves, or has served."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from mscfast.common.errors import InputError
from mscfast.common.files import StrPath

if TYPE_CHECKING:
    import pandas as pd

DATABASE = "study.sqlite"
FORMAT_VERSION = 1
APPLICATION_ID = int.from_bytes(b"MSCr", "big")

LOGGED = ("repeat", "rt", "shown_width", "shown_height", "pixel_ratio", "corrections")
"""The columns that say how a trial went. None of them is an answer."""
OF_RATER = ("failed_checks", "finished")
RESERVED = ("rater", "image", "order", "scene", "category", *LOGGED, *OF_RATER)
"""The names that no question may have."""

_TRIALS = """
    SELECT rater, picture, kind = 'repeat', rt, shown_width, shown_height, pixel_ratio, corrections, answer
    FROM trials WHERE answer NOT NULL AND kind IN ('rating', 'repeat') ORDER BY rater, position
"""
_RATERS = "SELECT id, code, failed_checks, position = length AS finished FROM raters WHERE NOT removed"
_LEFT_OUT = {
    "Answers to training pictures, left out": """
        SELECT count(*) FROM trials WHERE answer NOT NULL AND kind = 'training'""",
    "Raters whom the researcher removed, left out": "SELECT count(*) FROM raters WHERE removed",
    "Pictures without a rating so far, left out": "SELECT count(*) FROM tally WHERE NOT rated",
}


def _database_of(path: StrPath) -> Path:
    return Path(path, DATABASE) if Path(path).is_dir() else Path(path)


def is_study(path: StrPath) -> bool:
    """Return whether a path is the folder of a study that ``mscfast collect`` made, or its database."""
    file = _database_of(path)
    if not file.is_file():
        return False
    try:  # not with open(): closing the file would drop the locks that SQLite holds on it in this process
        with closing(sqlite3.connect(f"{file.resolve().as_uri()}?immutable=1", uri=True)) as database:
            return bool(database.execute("PRAGMA application_id").fetchone()[0] == APPLICATION_ID)
    except sqlite3.Error:
        return file.name == DATABASE  # a damaged one, of which `read_study` says so


def check_format(database: sqlite3.Connection, file: Path) -> None:
    """Refuse a database that is not a study, or that a later release wrote."""
    if database.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
        raise InputError(f"{file} is not a study that mscfast collected.")
    if database.execute("PRAGMA user_version").fetchone()[0] > FORMAT_VERSION:
        raise InputError(f"{file} was written by a newer mscfast. Upgrade to open it.")


@contextmanager
def study_snapshot(path: StrPath) -> Iterator[sqlite3.Connection]:
    """Yield a read-only connection that sees a study as it is now, whatever its server writes meanwhile."""
    file = _database_of(path)
    try:
        with closing(sqlite3.connect(f"{file.resolve().as_uri()}?mode=ro", uri=True)) as database:
            database.execute("BEGIN")
            check_format(database, file)
            yield database
    except sqlite3.Error as error:
        raise InputError(f"Cannot read the study {file}: {error}.") from error


def _answered_trials(database: sqlite3.Connection, questions: list[str]) -> "pd.DataFrame":
    """Read in parts, since a row as Python objects takes several times the memory of its numbers."""
    import numpy as np
    import pandas as pd

    columns = ["rater", "image", *LOGGED, *questions]
    parts = [np.empty((0, len(columns)))]
    cursor = database.execute(_TRIALS)
    while rows := cursor.fetchmany(20_000):
        answers = json.loads(f"[{','.join(row[-1] for row in rows)}]")
        parts.append(np.hstack([[row[:-1] for row in rows], answers]))
    whole = {name: "int64" for name in columns if name not in ("rt", "pixel_ratio")}
    return pd.DataFrame(np.vstack(parts), columns=columns).astype(whole)


def read_study(path: StrPath) -> "pd.DataFrame":
    """Return the ratings of a collected study, also while it runs.

    Training pictures, attention checks and removed raters are left out. So are a recruiting platform's ids.

    Parameters
    ----------
    path : path
        The study's folder, or the database in it.

    Returns
    -------
    pandas.DataFrame
        A row for each rater and trial, with the columns

        - ``rater``, ``image`` and ``order``, which counts a rater's trials from 1;
        - ``rating``, or with several questions a column named for each;
        - ``scene`` and ``category``, where the picture set has them;
        - ``repeat`` (1 for a second showing), ``rt`` (milliseconds), ``shown_width`` and ``shown_height``
          (CSS pixels), ``pixel_ratio``, and ``corrections`` (how often the rater stepped back to it);
        - the rater's ``failed_checks``, and whether they ``finished`` (0 or 1).

        Its ``attrs`` are ``scales`` (each answer column's lowest and highest value), ``notes`` (sentences on
        what was left out) and ``source`` (the database's path).

    Raises
    ------
    InputError
        If the path is not a study, or the study is damaged or from a later release.
    """
    import pandas as pd

    with study_snapshot(path) as database:
        newest = database.execute("SELECT content FROM procedures ORDER BY id DESC").fetchone()
        questions = json.loads(newest[0])["questions"] if newest else []
        scales = {
            question["name"] if len(questions) > 1 else "rating": (question["low"], question["high"])
            for question in questions
        }
        trials = _answered_trials(database, list(scales))
        raters = pd.read_sql(_RATERS, database, index_col="id")
        pictures = pd.read_sql("SELECT id, name, scene, category FROM pictures", database, index_col="id")
        left_out = {what: database.execute(query).fetchone()[0] for what, query in _LEFT_OUT.items()}

    labels = [label for label in ("scene", "category") if pictures[label].notna().any()]
    trials = trials[trials["rater"].isin(raters.index)].reset_index(drop=True)
    who = raters.loc[trials["rater"]].reset_index(drop=True)
    what = pictures.loc[trials["image"]].reset_index(drop=True)
    order = trials.groupby("rater").cumcount() + 1
    names = pd.DataFrame({"rater": who["code"], "image": what["name"], "order": order})
    parts = [names, trials[list(scales)], what[labels], trials[list(LOGGED)], who[list(OF_RATER)]]
    table = pd.concat(parts, axis="columns")
    table.attrs = {
        "scales": scales,
        "notes": [f"{what}: {count:,}." for what, count in left_out.items() if count],
        "source": _database_of(path),
    }
    return table
