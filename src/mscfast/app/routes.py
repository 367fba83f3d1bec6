"""The app's addresses. A request names a picture by its position, never by a path."""

import csv
import io
from collections.abc import Iterable

from starlette.applications import Starlette
from starlette.responses import HTMLResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp

from mscfast.app.pages import post_route, render, static_files
from mscfast.app.studio import Studio
from mscfast.qip import COLUMNS
from mscfast.tables.cells import guard
from mscfast.uglifier import PALETTES, Recipe, palette_of
from mscfast.uglifier.controls import SLIDERS, SWAPS
from mscfast.uglifier.recipe import DEFAULTS, MAX_EDITOR_LENGTH


def _csv_line(cells: Iterable[object]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(guard(cell) if isinstance(cell, str) else cell for cell in cells)
    return line.getvalue()


def _page(studio: Studio) -> str:
    return render(
        "page.html",
        pictures=[source.name for source in studio.sources],
        defaults=DEFAULTS,
        saved=studio.saved_edits(),
        editor=studio.editor,
        longest_editor=MAX_EDITOR_LENGTH,
        shows_properties=not studio.hides_properties,
        sliders=SLIDERS,
        swaps=SWAPS,
        palettes=PALETTES,
        columns=COLUMNS,
        has_weights=studio.batch.weights is not None,
        header=_csv_line(["image", *studio.batch.names, "notes", "error"]),
    )


def create_app(studio: Studio) -> ASGIApp:
    """Return the editor, for `serve`."""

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
        Route("/", lambda _request: HTMLResponse(_page(studio))),
        post_route("/pictures/{index:int}/preview", preview),
        post_route("/pictures/{index:int}/save/{category}", save),
        post_route("/palette", palette),
        static_files(),
    ]
    if not studio.hides_properties:
        routes.append(post_route("/pictures/{index:int}/properties", properties))
        routes.append(post_route("/measure/{name:path}", measure))
    return Starlette(routes=routes)
