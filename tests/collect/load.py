"""Many simulated raters at once on loopback, each on a connection of their own.

They speak bare HTTP, since a client library would take more of the machine than the server does.
"""

import asyncio
import re
import secrets
import time
from collections import Counter
from dataclasses import dataclass, field
from random import Random

import msgspec

from mscfast.data.collected import study_snapshot
from tests.collect.serving import serving
from tests.collect.simulated import SCREEN

PATIENCE_SECONDS = 120
_LENGTH = re.compile(rb"content-length: (\d+)")


@dataclass
class Load:
    """Raters who answer until ``stop``, repeat what fails, and are followed by others when they finish.

    think: the mean seconds between a rater's answers.
    pictures: whether each trial's picture is fetched too.
    twice: the share of requests that are sent again although they succeeded.
    """

    port: int
    raters: int
    think: float = 0
    pictures: bool = False
    twice: float = 0
    stop: bool = False
    acknowledged: dict = field(default_factory=dict)  # the values, by the rater's code and position
    seconds: list = field(default_factory=list)
    statuses: Counter = field(default_factory=Counter)
    random: Random = field(default_factory=lambda: Random(0))

    async def run(self, director):
        """Rate until the coroutine ``director`` ends. Then every rater completes the request at hand."""
        people = [asyncio.create_task(self._rate(_Connection(self, n))) for n in range(self.raters)]
        try:
            await director
            self.stop = True
            await asyncio.wait_for(asyncio.gather(*people), PATIENCE_SECONDS)
        finally:
            for person in people:
                person.cancel()

    async def _rate(self, connection):
        state = {"status": "finished"}
        await asyncio.sleep(self.random.uniform(0, self.think))
        while not self.stop:
            if state["status"] != "rating":
                token = secrets.token_hex(16)
                state = await connection.post("join", {"token": token})
                continue
            position, values = state["position"], [self.random.randint(1, 5)]
            if self.pictures:
                await connection.send(f"GET /{state['pictures']}{min(position + 1, state['length'] - 1)}")
            if self.think:
                await asyncio.sleep(self.think * self.random.uniform(0.5, 1.5))
            start = time.perf_counter()
            state = await connection.post(
                "answer", {"token": token, "position": position, "values": values} | SCREEN
            )
            self.seconds.append(time.perf_counter() - start)
            self.acknowledged[state["code"], position] = tuple(values)
        connection.close()


class _Connection:
    def __init__(self, load, number):
        self._load, self._writer = load, None
        self._headers = f"host: localhost\r\nx-forwarded-for: 198.18.{number // 250}.{number % 250}\r\n"

    def close(self):
        if self._writer:
            self._writer.close()
        self._writer = None

    async def _exchange(self, request):
        if not self._writer:
            self._reader, self._writer = await asyncio.open_connection("127.0.0.1", self._load.port)
        self._writer.write(request)
        head = await self._reader.readuntil(b"\r\n\r\n")
        return int(head[9:12]), await self._reader.readexactly(int(_LENGTH.search(head)[1]))

    async def send(self, line, body=b""):
        head = (
            f"{line} HTTP/1.1\r\n{self._headers}content-type: application/json\r\ncontent-length: {len(body)}"
        )
        while True:
            try:
                status, reply = await self._exchange(f"{head}\r\n\r\n".encode() + body)
            except (OSError, asyncio.IncompleteReadError):
                status = "no connection"
                self.close()
            self._load.statuses[status] += 1
            if status not in ("no connection", 503):
                assert status == 200, reply
                return reply
            await asyncio.sleep(0.1)

    async def post(self, path, message):
        for _ in range(1 + (self._load.random.random() < self._load.twice)):
            reply = await self.send(f"POST /{path}", msgspec.json.encode(message))
        return msgspec.json.decode(reply)


async def until(condition):
    async with asyncio.timeout(PATIENCE_SECONDS):
        while not condition():
            await asyncio.sleep(0.005)


async def more_answers(load, count):
    goal = len(load.acknowledged) + count
    await until(lambda: len(load.acknowledged) >= goal)


def stored_answers(folder):
    """Check the file and its tally, and return the answers as `Load.acknowledged` has them."""
    with study_snapshot(folder) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        counted = "SELECT picture, count(*) FROM trials WHERE kind = 'rating' AND answer NOT NULL GROUP BY 1"
        assert dict(database.execute(counted)) == dict(
            database.execute("SELECT picture, rated FROM tally WHERE rated")
        )
        rows = (
            "SELECT code, trials.position, answer FROM raters JOIN trials ON rater = id WHERE answer NOT NULL"
        )
        return {
            (code, place): tuple(msgspec.json.decode(answer))
            for code, place, answer in database.execute(rows)
        }


def rate_through_kills(pictures, folder, *, kills, raters):
    """Kill the server that is started here again and again under load, and return the `Load`."""
    load = Load(0, raters, twice=0.2)

    async def director():
        for remaining in range(kills, -1, -1):
            with serving(pictures, "-o", folder, "--ratings-per-picture", 100_000) as server:
                load.port = server.port  # before any rater connects: they start at the first await
                await more_answers(load, load.random.randint(3 * raters, 12 * raters))
                if remaining:
                    await asyncio.sleep(load.random.uniform(0, 0.02))  # at any point of a write
                    server.process.kill()
                    continue
                load.stop = True
                await until(lambda: len(asyncio.all_tasks()) == 1)

    asyncio.run(load.run(director()))
    return load
