"""The limits on one visitor, lowered so that a few requests on loopback reach them."""

import asyncio
import socket
import sys
import time
from contextlib import asynccontextmanager, suppress

import httpx
import pytest
import uvicorn
from starlette.responses import PlainTextResponse

from mscfast.collect import guard
from mscfast.collect.procedure import Procedure

REQUEST = b"GET / HTTP/1.1\r\nhost: localhost\r\n\r\n"


@asynccontextmanager
async def running():
    """Yield ``connect(source)``, which opens a connection to a server that says "ok"."""
    config = uvicorn.Config(
        PlainTextResponse("ok"), http=guard.LimitedConnection, lifespan="off", log_config=None
    )
    server, writers = uvicorn.Server(config), []
    with socket.create_server(("127.0.0.1", 0)) as listener:

        async def connect(source="127.0.0.1"):
            reader, writer = await asyncio.open_connection(*listener.getsockname(), local_addr=(source, 0))
            writers.append(writer)
            return reader, writer

        serving = asyncio.create_task(server.serve([listener]))
        try:
            async with asyncio.timeout(120):
                yield connect
        finally:
            for writer in writers:
                writer.close()
            server.should_exit = True
            await serving


async def is_answered(connection, request=REQUEST):
    reader, writer = connection
    with suppress(ConnectionError, asyncio.IncompleteReadError):
        writer.write(request)
        return bool(await reader.readuntil(b"\r\n\r\nok"))
    return False


def test_a_request_that_is_too_long_or_never_ends_is_cut_off(monkeypatch):
    async def check():
        async with running() as connect:
            long, connection = REQUEST.replace(b"/ ", b"/" + b"x" * 40_000 + b" "), await connect()
            assert await is_answered(connection, long)
            assert await is_answered(connection, long)  # the count starts anew
            assert not await is_answered(connection, REQUEST[:-2] + b"long: " + b"x" * 70_000)
            monkeypatch.setattr(guard, "REQUEST_SECONDS", 0.05)
            assert not await is_answered(await connect(), REQUEST[:-2])

    asyncio.run(check())


@pytest.mark.skipif(sys.platform != "linux", reason="needs several loopback addresses")
def test_connections_are_limited_by_address_but_not_for_the_proxy(monkeypatch):
    async def check():
        async with running() as connect:
            return [await is_answered(await connect(f"127.0.0.{n}")) for n in (2, 2, 2, 3, 1, 1, 1)]

    monkeypatch.setattr(guard, "MAX_CONNECTIONS", 2)
    assert asyncio.run(check()) == [True, True, False, True, True, True, True]


def test_requests_are_limited_by_address_and_allowed_again_with_time(monkeypatch):
    app = guard.Guard(PlainTextResponse("ok"), Procedure(requests_per_second=10), 1, lambda _host: True)

    async def answered(address):
        transport = httpx.ASGITransport(app, client=(address, 1))
        async with httpx.AsyncClient(transport=transport) as client:
            return sum([(await client.get("http://localhost/")).status_code == 200 for _ in range(60)])

    now = 0
    monkeypatch.setattr(time, "monotonic", lambda: now)
    addresses = ("203.0.113.1", "::ffff:203.0.113.1", "203.0.113.2")
    assert [asyncio.run(answered(address)) for address in addresses] == [50, 0, 50]
    now = 2
    assert asyncio.run(answered("203.0.113.1")) == 20
    now = 1000
    assert asyncio.run(answered("203.0.113.1")) == 50
