"""What the app's pages are built from: templates, static files, and addresses that answer on a thread."""

from collections.abc import Callable
from pathlib import Path

from jinja2 import Environment, StrictUndefined
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from mscfast.common.errors import InputError

_HERE = Path(__file__).parent


def render(template: str, **values: object) -> str:
    """Fill a template of this folder. The values are escaped."""
    templates = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    return templates.from_string((_HERE / template).read_text(encoding="utf-8")).render(**values)


def static_files() -> Mount:
    """Return the route of the scripts and styles."""
    return Mount("/static", StaticFiles(directory=_HERE / "static"))


def post_route(path: str, answer: Callable[..., Response]) -> Route:
    """Answer on a thread, from the request's body and the parts of its path."""

    async def endpoint(request: Request) -> Response:
        try:
            return await run_in_threadpool(answer, await request.body(), **request.path_params)
        except (InputError, OSError) as error:
            return PlainTextResponse(str(error), 400)

    return Route(path, endpoint, methods=["POST"])
