"""What a rater can do, and what the researcher can do to a rater. Changes need an open transaction."""

import hashlib
import sqlite3
import time
from collections.abc import Callable
from random import Random
from typing import Annotated, Any, TypeAlias
from urllib.parse import quote

import msgspec
from msgspec import Meta, Struct

from mscfast.collect.allocation import Allocation
from mscfast.collect.procedure import MAX_QUESTIONS, PLACEHOLDER, Procedure

SLIDER_SLACK = 0.05
"""The share of a slider's length by which the answer to an attention check may miss its end."""

Reply: TypeAlias = tuple[int, dict[str, Any]]
"""An HTTP status, and what the page needs to know."""

_CODE_LETTERS = "bcdfghjkmnpqrstvwxz"  # no digits, which a spreadsheet might take for a number, and no words
_Count = Annotated[int, Meta(ge=0, le=100_000)]


class Visit(Struct):
    """A request from a rater's browser, which made the token up and keeps it."""

    token: Annotated[str, Meta(pattern=r"^[0-9a-f]{32,64}\Z")]

    @property
    def key(self) -> str:
        """What is stored in place of the token. It opens the rater's current pictures, and nothing else."""
        return hashlib.sha256(self.token.encode()).hexdigest()


class Consent(Visit):
    """A press of "I agree", with the ids that a recruiting platform put in the page's address."""

    ids: dict[str, Annotated[str, Meta(max_length=200)]] = msgspec.field(default_factory=dict)


class Answer(Visit):
    """The answer to the trial at ``position``. ``corrections`` counts the answers that it replaces."""

    position: _Count
    values: Annotated[list[int], Meta(max_length=MAX_QUESTIONS)]
    rt: Annotated[float, Meta(ge=0, le=1e10)]
    shown_width: _Count
    shown_height: _Count
    pixel_ratio: Annotated[float, Meta(gt=0, le=100)]
    corrections: _Count = 0


class Raters:
    """The raters of one study. ``random`` and ``clock`` are for simulations."""

    def __init__(
        self,
        database: sqlite3.Connection,
        procedure: Procedure,
        *,
        random: Random | None = None,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self._database, self._procedure, self._clock = database, procedure, clock
        self._random = random or Random()
        self.allocation = Allocation(database, procedure, self._random)

    def _find(self, key: str) -> Any:
        return self._database.execute("SELECT * FROM raters WHERE key = ?", [key]).fetchone()

    def _platform_ids(self, rater: int) -> dict[str, str]:
        return dict(self._database.execute("SELECT name, value FROM platform_ids WHERE rater = ?", [rater]))

    def _state(self, rater: sqlite3.Row, position: int) -> dict[str, Any]:
        """Describe the trial at hand, the one before, and the one after, whose picture is loaded ahead."""
        near = self._database.execute(
            "SELECT position, kind, expected, answer, corrections FROM trials"
            " WHERE rater = ?1 AND position BETWEEN ?2 - 1 AND ?2 + 1",
            [rater["id"], position],
        )
        state = {
            "status": "rating" if position < rater["length"] else "finished",
            "code": rater["code"],
            "pictures": f"picture/{rater['key']}/",
            "position": position,
            "length": rater["length"],
            "trials": {
                place: {
                    "training": kind == "training",
                    "expected": expected,
                    "values": answer and msgspec.json.decode(answer),
                    "corrections": corrections,
                }
                for place, kind, expected, answer, corrections in near
            },
        }
        if position == rater["length"]:
            ids = self._platform_ids(rater["id"])
            state["completion"] = PLACEHOLDER.sub(
                lambda name: quote(ids.get(name[1], ""), safe=""), self._procedure.completion_address
            )
        return state

    def resume(self, visit: Visit, network: int | None) -> Reply:
        """Say where a rater is, or whether a newcomer is wanted. This only reads."""
        if rater := self._find(visit.key):
            return 200, self._state(rater, rater["position"])
        return 200, {"status": "full" if self.allocation.is_full(network) else "new"}

    def picture(self, key: str, position: int) -> int | None:
        """Return the picture of a rater's trial, if that is within a step of the one at hand."""
        row = self._database.execute(
            "SELECT picture FROM raters JOIN trials ON rater = id"
            " WHERE key = ?1 AND trials.position = ?2 AND abs(raters.position - ?2) <= 1",
            [key, position],
        ).fetchone()
        return row[0] if row else None

    def _same_person(self, ids: dict[str, str]) -> int | None:
        name = next(iter(self._procedure.platform_parameters), "")
        query = "SELECT rater FROM platform_ids WHERE value = ? AND name = ?"
        row = self._database.execute(query, [ids.get(name), name]).fetchone()
        return row[0] if row else None

    def join(self, consent: Consent, network: int) -> Reply:
        """Record a consent, and give the rater their trials."""
        if self._find(consent.key):
            return self.resume(consent, network)
        ids = {
            name: consent.ids[name] for name in self._procedure.platform_parameters if consent.ids.get(name)
        }
        if (earlier := self._same_person(ids)) is not None:
            # Others may know a person's id. Only they and the platform know that of their session.
            if "SESSION_ID" not in ids or len(ids) < 2 or ids != self._platform_ids(earlier):
                return 200, {"status": "taken"}
            self._database.execute("UPDATE raters SET key = ? WHERE id = ?", [consent.key, earlier])
        elif self.allocation.has_place(network, self._clock()):
            self._add(consent.key, network, ids)
        else:
            return 200, {"status": "full" if self.allocation.is_full(network) else "busy"}
        return self.resume(consent, network)

    def _add(self, key: str, network: int, ids: dict[str, str]) -> None:
        plan = self.allocation.plan()
        rater = self._database.execute(
            "INSERT INTO raters (code, key, procedure, network, agreed_at, seen_at, length)"
            " VALUES (?1, ?2, (SELECT max(id) FROM procedures), ?3, ?4, ?4, ?5)",
            ["".join(self._random.choices(_CODE_LETTERS, k=10)), key, network, self._clock(), len(plan)],
        ).lastrowid
        assert rater is not None
        self._database.executemany(
            "INSERT INTO trials (rater, position, kind, picture, expected) VALUES (?, ?, ?, ?, ?)",
            [(rater, position, *trial) for position, trial in enumerate(plan)],
        )
        self._database.executemany(
            "INSERT INTO platform_ids VALUES (?, ?, ?)", [(rater, *pair) for pair in ids.items()]
        )
        self.allocation.count(rater, 1)

    def _fits(self, values: list[int], trial: sqlite3.Row) -> bool:
        asked = self._procedure.questions[: 1 if trial["kind"] == "check" else None]
        return len(values) == len(asked) and all(
            question.low <= value <= question.high for question, value in zip(asked, values, strict=True)
        )

    def _fails(self, stored: str | None, trial: sqlite3.Row) -> bool:
        if trial["kind"] != "check" or stored is None:
            return False
        asked = self._procedure.questions[0]
        slack = SLIDER_SLACK * (asked.high - asked.low) if asked.slider else 0
        return bool(abs(msgspec.json.decode(stored)[0] - trial["expected"]) > slack)

    def answer(self, answer: Answer) -> Reply:
        """Store the answer to the trial at hand, or a correction of the one before.

        The status is 200 only if the study then holds this very answer, so a request can safely be repeated.
        """
        if not (rater := self._find(answer.key)):
            return 403, {"status": "new"}
        position = rater["position"]
        trial = self._database.execute(
            "SELECT * FROM trials WHERE rater = ? AND position = ?", [rater["id"], answer.position]
        ).fetchone()
        if not trial or answer.position > position:
            return 409, self._state(rater, position)
        if not self._fits(answer.values, trial):
            return 422, self._state(rater, position)
        values = msgspec.json.encode(answer.values).decode()
        due = 0 if trial["answer"] is None else trial["corrections"] + 1
        if answer.position < position - 1 or answer.corrections != due:
            is_stored = (trial["answer"], trial["corrections"]) == (values, answer.corrections)
            return 200 if is_stored else 409, self._state(rater, position)
        self._store(rater, trial, answer, values)
        return 200, self._state(rater, answer.position + 1)

    def _store(self, rater: sqlite3.Row, trial: sqlite3.Row, answer: Answer, values: str) -> None:
        execute = self._database.execute
        if not rater["holding"] and trial["answer"] is None:  # back after their pictures went to others
            with self.allocation.recounting(rater["id"]):
                execute("UPDATE raters SET holding = 1 WHERE id = ?", [rater["id"]])
        shown = (answer.rt, answer.shown_width, answer.shown_height, answer.pixel_ratio)
        execute(
            "UPDATE trials SET (answer, rt, shown_width, shown_height, pixel_ratio, corrections)"
            " = (?, ?, ?, ?, ?, ?) WHERE rater = ? AND position = ?",
            [values, *shown, answer.corrections, rater["id"], answer.position],
        )
        if trial["kind"] == "rating" and trial["answer"] is None and not rater["removed"]:
            execute("UPDATE tally SET rated = rated + 1 WHERE picture = ?", [trial["picture"]])
        failed = rater["failed_checks"] + self._fails(values, trial) - self._fails(trial["answer"], trial)
        execute(
            "UPDATE raters SET position = ?, seen_at = ?, failed_checks = ? WHERE id = ?",
            [answer.position + 1, self._clock(), failed, rater["id"]],
        )
        if answer.position + 1 == rater["length"]:
            execute("UPDATE raters SET holding = 0 WHERE id = ?", [rater["id"]])

    def _named(self, code: str, network: int | None) -> list[int]:
        query = "SELECT id FROM raters WHERE code = ? OR network = ?"
        return [row[0] for row in self._database.execute(query, [code, network])]

    def set_removed(self, removed: bool, *, code: str = "", network: int | None = None) -> None:
        """Leave out the answers of a rater or of a whole network, and reopen their pictures; or undo that."""
        for rater in self._named(code, network):
            with self.allocation.recounting(rater):
                self._database.execute("UPDATE raters SET removed = ? WHERE id = ?", [removed, rater])

    def delete(self, code: str) -> None:
        """Delete all that is stored of a rater, and reopen their pictures."""
        for rater in self._named(code, None):
            with self.allocation.recounting(rater):
                for table, column in (("trials", "rater"), ("platform_ids", "rater"), ("raters", "id")):
                    self._database.execute(f"DELETE FROM {table} WHERE {column} = ?", [rater])
