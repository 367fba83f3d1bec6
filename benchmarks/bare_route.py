"""The peer of ``mscfast collect``: a Starlette route that commits one row, on the same server software.

Run as ``python bare_route.py DATABASE SYNCHRONOUS``. It prints its port.
"""

import socket
import sqlite3
import sys

import uvicorn
from starlette.applications import Starlette
from starlette.responses import Response
from starlette.routing import Route

database = sqlite3.connect(sys.argv[1], isolation_level=None)
database.executescript(
    f"PRAGMA journal_mode = WAL; PRAGMA synchronous = {sys.argv[2]}; CREATE TABLE answers (body)"
)


async def answer(request):
    row = database.execute("INSERT INTO answers VALUES (?)", [await request.body()]).lastrowid
    return Response(f'{{"status": "rating", "code": {row}, "position": 0}}', media_type="application/json")


with socket.create_server(("127.0.0.1", 0), backlog=2048) as listener:
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    print(listener.getsockname()[1], flush=True)
    app = Starlette(routes=[Route("/{path}", answer, methods=["POST"])])
    uvicorn.Server(uvicorn.Config(app, log_level="error", access_log=False)).run([listener])
