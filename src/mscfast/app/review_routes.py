"""The addresses of the contact sheet. A request names a picture by its position, never by a path."""

import json

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from mscfast.app.pages import post_route, render, static_files
from mscfast.app.review import Review
from mscfast.common.checks import one_of, whole_number
from mscfast.common.errors import InputError
from mscfast.images.decisions import DROP, KEEP

_SMALL, _LARGE = 480, 2400


def create_review_app(review: Review) -> Starlette:
    """Return the ASGI app."""
    page = render("review.html", file=review.file)

    def state(_body: bytes) -> Response:
        return JSONResponse({"cards": review.cards, "decisions": review.decisions()})

    def decide(body: bytes) -> Response:
        try:
            decisions = {
                whole_number("a position", place, 0, len(review.cards) - 1): one_of(
                    "a decision", one, (KEEP, DROP, "")
                )
                for place, one in json.loads(body)
            }
        except (ValueError, TypeError) as error:
            raise InputError(f"Send pairs of a position and a decision: {error}") from error
        if decisions:
            review.decide(decisions)
        return Response()

    def picture(request: Request) -> Response:
        side = _LARGE if "large" in request.query_params else _SMALL
        try:
            return Response(review.jpeg(request.path_params["place"], side), media_type="image/jpeg")
        except InputError as error:
            return PlainTextResponse(str(error), 404)

    routes = [
        Route("/", lambda _request: HTMLResponse(page)),
        Route("/pictures/{place:int}", picture),
        post_route("/state", state),
        post_route("/decide", decide),
    ]
    return Starlette(routes=[*routes, static_files()])
