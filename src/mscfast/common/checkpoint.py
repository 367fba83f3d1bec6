"""The file in which a long run keeps its finished units of work."""

import hashlib
import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from mscfast import __version__
from mscfast.common.errors import InputError
from mscfast.common.files import StrPath
from mscfast.common.outputs import check_writable

FORMAT_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"MSCF")


class Checkpoint:
    """The results of one run's settings, by key. Each is stored as JSON, with a stamp of its input."""

    def __init__(self, database: sqlite3.Connection, settings: object) -> None:
        self._database = database
        described = json.dumps([__version__, settings], sort_keys=True)
        self._settings = hashlib.sha256(described.encode()).digest()[:16]

    def has(self, key: str, stamp: str) -> bool:
        """Say whether the result for this key was made from the input that has this stamp."""
        query = "SELECT 1 FROM results WHERE settings = ? AND key = ? AND stamp = ?"
        return self._database.execute(query, (self._settings, key, stamp)).fetchone() is not None

    def get(self, key: str) -> Any:
        """Return a stored result."""
        query = "SELECT result FROM results WHERE settings = ? AND key = ?"
        return json.loads(self._database.execute(query, (self._settings, key)).fetchone()[0])

    def put(self, key: str, stamp: str | None, result: object) -> None:
        """Store a result. One without a stamp is made again by the next run."""
        text = json.dumps(result, separators=(",", ":"), default=lambda array: array.tolist())
        self._database.execute("REPLACE INTO results VALUES (?, ?, ?, ?)", (self._settings, key, stamp, text))


def _prepare(database: sqlite3.Connection, path: StrPath | None) -> None:
    database.execute("PRAGMA locking_mode = EXCLUSIVE")  # held until the run ends, however it ends
    database.execute("BEGIN EXCLUSIVE")
    if not database.execute("SELECT 1 FROM sqlite_master").fetchone():
        database.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
        database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
        database.execute("CREATE TABLE results (settings, key, stamp, result, PRIMARY KEY (settings, key))")
    database.execute("COMMIT")
    if database.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
        raise InputError(f"{path} is not a checkpoint of mscfast. Move it, or name another output.")
    if database.execute("PRAGMA user_version").fetchone()[0] > FORMAT_VERSION:
        raise InputError(f"{path} was written by a newer mscfast. Upgrade, or delete it to start again.")
    database.execute("PRAGMA journal_mode = WAL")
    database.execute("PRAGMA synchronous = NORMAL")


@contextmanager
def open_checkpoint(path: StrPath | None, settings: object = None) -> Iterator[Checkpoint]:
    """Open a checkpoint for this run alone; with no path, a temporary one.

    ``settings`` is everything, as JSON values, that the results depend on apart from each unit's stamp.
    Results of other settings or another version of mscfast stay in the file, and are never returned.
    """
    if path is not None:
        check_writable(path)
    try:
        with closing(sqlite3.connect(path or "", timeout=0.5, isolation_level=None)) as database:
            _prepare(database, path)
            yield Checkpoint(database, settings)
    except sqlite3.Error as error:
        if error.sqlite_errorname == "SQLITE_BUSY":
            raise InputError(f"Another run is using {path}. Wait for it, or name another output.") from error
        damaged = error.sqlite_errorname in ("SQLITE_CORRUPT", "SQLITE_NOTADB")
        advice = "Delete it to start again." if damaged else "Free some disk space, and run again to resume."
        raise InputError(f"Cannot keep the checkpoint {path or 'file'}: {error}. {advice}") from error
