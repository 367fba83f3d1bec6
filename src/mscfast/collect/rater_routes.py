"""The addresses that a rater's browser uses."""

from dataclasses import asdict
from pathlib import Path
from typing import TypeVar

import msgspec
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from mscfast.collect.database import Writer
from mscfast.collect.raters import Answer, Consent, Raters, Reply, Visit
from mscfast.collect.study import Study

_HERE = Path(__file__).parent
_JSON = "application/json"
_PICTURE_TYPES = {"jpg": "image/jpeg", "png": "image/png"}
_FOR_THE_PAGE = (
    *("consent", "instructions", "questions", "texts", "language", "platform_parameters"),
    *("viewing_seconds", "least_viewing_seconds", "pause_seconds"),
)
_Visit = TypeVar("_Visit", bound=Visit)


async def _read(request: Request, kind: type[_Visit]) -> _Visit:
    # A page of another site cannot send this type without asking first, and is never given leave.
    if request.headers.get("content-type") != _JSON:
        raise HTTPException(415, f"Send {_JSON}.")
    try:
        return msgspec.json.decode(await request.body(), type=kind)
    except (ValueError, msgspec.DecodeError, RecursionError) as error:
        raise HTTPException(400, str(error)) from error


def _respond(reply: Reply) -> Response:
    return Response(msgspec.json.encode(reply[1]), reply[0], media_type=_JSON)


def rater_routes(study: Study, raters: Raters, writer: Writer) -> list[BaseRoute]:
    """Return the routes, the busiest first."""
    settings = asdict(study.procedure)
    described = {"name": study.name} | {name: settings[name] for name in _FOR_THE_PAGE}
    html = (_HERE / "rater.html").read_bytes()

    async def answer(request: Request) -> Response:
        given = await _read(request, Answer)
        return _respond(await writer.save(lambda: raters.answer(given)))

    async def picture(request: Request) -> Response:
        position = request.path_params["position"]
        number = raters.picture(request.path_params["key"], position) if position < 2**31 else None
        if number is None:
            raise HTTPException(404)
        # Not as a FileResponse, whose date and tag would tell pictures apart.
        content = await run_in_threadpool(study.copies[number].read_bytes)
        return Response(content, media_type=_PICTURE_TYPES[study.procedure.picture_format])

    async def join(request: Request) -> Response:
        consent, visitor = await _read(request, Consent), request.scope["visitor"]
        if not visitor.new_raters.take():
            return _respond((429, {"status": "busy"}))
        joined = False
        try:
            reply = await writer.save(lambda: raters.join(consent, visitor.network))
            joined = "code" in reply[1]
        finally:
            if not joined:
                visitor.new_raters.give_back()
        return _respond(reply)

    async def resume(request: Request) -> Response:
        return _respond(raters.resume(await _read(request, Visit), request.scope["visitor"].network))

    async def description(_request: Request) -> Response:
        return _respond((200, described))

    async def page(_request: Request) -> Response:
        return Response(html, media_type="text/html")

    return [
        Route("/answer", answer, methods=["POST"]),
        Route("/picture/{key}/{position:int}", picture),
        Route("/join", join, methods=["POST"]),
        Route("/resume", resume, methods=["POST"]),
        Route("/study", description),
        Route("/", page),
        Mount("/static", StaticFiles(directory=_HERE / "static")),
    ]
