"""The app's addresses. A request names a picture by its position, never by a path."""

import csv
import io
import mimetypes
from collections.abc import Callable, Iterable
from pathlib import Path

from jinja2 import Environment, StrictUndefined
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from mscfast.app.guard import guarded
from mscfast.app.studio import Studio
from mscfast.common.errors import InputError
from mscfast.qip import COLUMNS
from mscfast.tables.cells import guard
from mscfast.uglifier import PALETTES, Recipe, palette_of
from mscfast.uglifier.controls import SLIDERS, SWAPS
from mscfast.uglifier.recipe import DEFAULTS

_HERE = Path(__file__).parent


def _csv_line(cells: Iterable[object]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(guard(cell) if isinstance(cell, str) else cell for cell in cells)
    return line.getvalue()


def _page(studio: Studio) -> str:
    templates = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    return templates.from_string((_HERE / "page.html").read_text(encoding="utf-8")).render(
        pictures=[source.name for source in studio.sources],
        defaults=DEFAULTS,
        sliders=SLIDERS,
        swaps=SWAPS,
        palettes=PALETTES,
        columns=COLUMNS,
        has_weights=studio.batch.weights is not None,
        header=_csv_line(["image", *studio.batch.names, "notes", "error"]),
    )


def _post(path: str, answer: Callable[..., Response]) -> Route:
    """Answer on a thread, from the request's body and the parts of its path."""

    async def endpoint(request: Request) -> Response:
        try:
            return await run_in_threadpool(answer, await request.body(), **request.path_params)
        except (InputError, OSError) as error:
            return PlainTextResponse(str(error), 400)

    return Route(path, endpoint, methods=["POST"])


def create_app(studio: Studio) -> ASGIApp:
    """Return the ASGI app."""
    mimetypes.add_type("text/javascript", ".js")  # Windows' registry may say otherwise
    page = _page(studio)

    def preview(body: bytes, index: int) -> Response:
        # Bare pixels reach the screen some 30 ms sooner than a picture file that the browser must decode.
        rgb = studio.preview(index, Recipe.from_json(body))
        return Response(
            rgb.tobytes(), headers={"X-Width": str(rgb.shape[1])}, media_type="application/octet-stream"
        )

    def properties(body: bytes, index: int) -> Response:
        return JSONResponse(studio.properties(index, Recipe.from_json(body)))

    def save(body: bytes, index: int, category: str) -> Response:
        return PlainTextResponse(str(studio.save(index, Recipe.from_json(body), category)))

    def palette(body: bytes) -> Response:
        return PlainTextResponse(palette_of(io.BytesIO(body)))

    def measure(body: bytes, name: str) -> Response:
        row = studio.dropped_row(name, body)
        return JSONResponse({"values": row[1:-2], "notes": row[-2], "error": row[-1], "line": _csv_line(row)})

    routes = [
        Route("/", lambda _request: HTMLResponse(page)),
        _post("/pictures/{index:int}/preview", preview),
        _post("/pictures/{index:int}/properties", properties),
        _post("/pictures/{index:int}/save/{category}", save),
        _post("/palette", palette),
        _post("/measure/{name:path}", measure),
        Mount("/static", StaticFiles(directory=_HERE / "static")),
    ]
    return guarded(Starlette(routes=routes))
