"""Which pictures a rater gets, and when the study has no place for another.

A rater's pictures are chosen all at once, and held for them while they keep answering. All counts live in the
database, and change in the same transaction as the answers, so no crash can set the two apart.
"""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import islice
from random import Random
from typing import Literal, NamedTuple

from mscfast.collect.procedure import Procedure

FEW_RATERS = 3
"""The most raters at one address whose holds can keep others out."""

_COUNTED = """
    SELECT picture, answer NOT NULL FROM trials JOIN raters ON rater = id
    WHERE id = ? AND kind = 'rating' AND NOT removed AND (holding OR answer NOT NULL)
"""
_LARGEST_HOLDER = """
    SELECT network FROM raters WHERE holding AND (network != :own OR position = 0)
    GROUP BY network HAVING count(*) > :few ORDER BY count(*) DESC LIMIT 1
"""
_NEEDED_WITHOUT_IT = f"""
    SELECT 1 FROM raters CROSS JOIN trials ON rater = id CROSS JOIN tally USING (picture)
    WHERE holding AND network = ({_LARGEST_HOLDER}) AND (network != :own OR raters.position = 0)
        AND kind = 'rating' AND answer IS NULL AND NOT removed
    GROUP BY picture HAVING load - count(*) < :target
"""


class Trial(NamedTuple):
    """One screen of a rater's plan: a picture, or an attention check and the answer that it asks for."""

    kind: Literal["training", "rating", "repeat", "check"]
    picture: int | None
    expected: int | None = None


def crowding_network(database: sqlite3.Connection) -> int | None:
    """Return the network, if there is one, that has given or holds more than half of all ratings."""
    row = database.execute(
        "SELECT id FROM networks WHERE load > (SELECT total(load) / 2 FROM tally)"
    ).fetchone()
    return row[0] if row else None


def is_complete(database: sqlite3.Connection, ratings_per_picture: int) -> bool:
    """Return whether every picture has its ratings."""
    return not database.execute("SELECT 1 FROM tally WHERE rated < ?", [ratings_per_picture]).fetchone()


class Allocation:
    """Hands out the least-rated pictures, and takes back those that are abandoned."""

    def __init__(self, database: sqlite3.Connection, procedure: Procedure, random: Random) -> None:
        self._database, self._procedure, self._random = database, procedure, random
        pictures = database.execute("SELECT id, name, scene, category FROM pictures").fetchall()
        self._scene = {row["id"]: row["scene"] or row["id"] for row in pictures}
        self._everything = list(self._scene)
        names = set(procedure.training_pictures)
        self._for_training = [row["id"] for row in pictures if row["name"] in names]
        self._beautiful = [row["id"] for row in pictures if row["category"] == "beautified"]
        self._ugly = [row["id"] for row in pictures if row["category"] in ("uglified", "auto-uglified")]
        self.first_new_network: int = database.execute(
            "SELECT 1 + ifnull(max(id), 0) FROM networks"
        ).fetchone()[0]

    def _is_crowded_out(self, network: int | None) -> bool:
        """One address never closes the study to the others. After a restart it cannot be told from them."""
        crowding = crowding_network(self._database)
        return crowding is not None and crowding >= self.first_new_network and crowding != network

    def is_full(self, network: int | None) -> bool:
        """Return whether the study is closed to newcomers from this network."""
        complete = is_complete(self._database, self._procedure.ratings_per_picture)
        return complete and not self._is_crowded_out(network)

    def has_place(self, network: int, now: float) -> bool:
        """Take back abandoned pictures, then return whether a newcomer from this network is needed.

        Held pictures count as rated, unless one address holds them for more than a few raters. To a newcomer
        from that same address, they then count from their holder's first answer.
        """
        silent = "SELECT id FROM raters WHERE holding AND seen_at < ?"
        for (rater,) in self._database.execute(silent, [now - 60 * self._procedure.hold_minutes]).fetchall():
            with self.recounting(rater):
                self._database.execute("UPDATE raters SET holding = 0 WHERE id = ?", [rater])
        values = {"target": self._procedure.ratings_per_picture, "own": network, "few": FEW_RATERS}
        for need in ("SELECT 1 FROM tally WHERE load < :target", _NEEDED_WITHOUT_IT):
            if self._database.execute(need, values).fetchone():
                return True
        return self._is_crowded_out(network)

    def count(self, rater: int, sign: int) -> None:
        """Add a rater's answers and held pictures to the tally (``sign`` 1), or take them from it (-1)."""
        counted = self._database.execute(_COUNTED, [rater]).fetchall()
        self._database.executemany(
            "UPDATE tally SET rated = rated + ?, load = load + ?, lot = ? WHERE picture = ?",
            [(sign * answered, sign, self._random.getrandbits(31), picture) for picture, answered in counted],
        )
        self._database.execute(
            "INSERT INTO networks SELECT network, ? FROM raters WHERE id = ?"
            " ON CONFLICT (id) DO UPDATE SET load = load + excluded.load",
            [sign * len(counted), rater],
        )

    @contextmanager
    def recounting(self, rater: int) -> Iterator[None]:
        """Keep the tally true across a change in whether a rater holds pictures, is removed, or exists."""
        self.count(rater, -1)
        yield
        self.count(rater, 1)

    def _of_new_scenes(self, pictures: Iterator[int], count: int, scenes: set[object]) -> list[int]:
        """Take the first pictures whose scenes are not yet in ``scenes``, and add theirs."""
        taken: list[int] = []
        while len(taken) < count and (picture := next(pictures, None)) is not None:
            if self._scene[picture] not in scenes:
                scenes.add(self._scene[picture])
                taken.append(picture)
        return taken

    def _shuffled(self, pictures: list[int]) -> Iterator[int]:
        """Shuffle in place, only as far as is read."""
        for place in range(len(pictures)):
            other = self._random.randrange(place, len(pictures))
            pictures[place], pictures[other] = pictures[other], pictures[place]
            yield pictures[place]

    def _training(self, rated: list[int], scenes: set[object]) -> list[int]:
        wanted = self._procedure.training
        chosen = self._of_new_scenes(self._shuffled(self._for_training), wanted, scenes)
        half = (wanted - len(chosen) + self._random.getrandbits(1)) // 2
        if self._beautiful and self._ugly:
            chosen += self._of_new_scenes(self._shuffled(self._beautiful), half, scenes)
            chosen += self._of_new_scenes(self._shuffled(self._ugly), wanted - len(chosen), scenes)
        chosen += self._of_new_scenes(self._shuffled(self._everything), wanted - len(chosen), scenes)
        # A small set has no scenes to spare. The same picture twice does less harm than two versions of it.
        chosen += islice(self._shuffled(rated.copy()), wanted - len(chosen))
        self._random.shuffle(chosen)
        return chosen

    def _repeats(self, rated: Sequence[int]) -> list[int]:
        again = self._random.sample(rated, min(self._procedure.repeats, len(rated)))
        if again[:1] == rated[-1:]:  # not the picture that has just been rated
            again = again[::-1] if len(again) > 1 else [rated[0]]
        return again

    def plan(self) -> list[Trial]:
        """Return a new rater's trials, in order."""
        scenes: set[object] = set()
        with closing(self._database.execute("SELECT picture FROM tally ORDER BY load, lot")) as rows:
            rated = self._of_new_scenes((row[0] for row in rows), self._procedure.per_rater, scenes)
        self._random.shuffle(rated)
        trials = [Trial("rating", picture) for picture in rated]
        trials += [Trial("repeat", picture) for picture in self._repeats(rated)]
        asked = self._procedure.questions[0]
        answers = (asked.low, asked.high) if asked.slider else range(asked.low, asked.high + 1)
        for _ in range(self._procedure.attention_checks):
            trials.insert(
                self._random.randint(1, len(trials)), Trial("check", None, self._random.choice(answers))
            )
        return [Trial("training", picture) for picture in self._training(rated, scenes)] + trials
