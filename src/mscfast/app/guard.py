"""Keeping other web sites away from the app.

Any page that the user has open can send requests to this computer. The browser then names that page in
``Origin`` or ``Sec-Fetch-Site``; and if the site has pointed its own name at this computer, in ``Host``.
"""

import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_UPLOAD_BYTES = 1024**3

_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?")
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def _refusal(headers: Headers) -> PlainTextResponse | None:
    host = headers.get("host", "")
    if not _LOOPBACK.fullmatch(host):
        return PlainTextResponse("The app answers only as 127.0.0.1 or localhost.", 403)
    foreign = headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
    if foreign or headers.get("origin") not in (None, f"http://{host}"):
        return PlainTextResponse("The app answers only its own page. Type or paste its address.", 403)
    if "transfer-encoding" in headers or int(headers.get("content-length", 0)) > MAX_UPLOAD_BYTES:
        return PlainTextResponse("A file must have a stated size of at most 1 GB.", 413)
    return None


def guarded(app: ASGIApp) -> ASGIApp:
    """Wrap an HTTP app so that it answers only its own page, which may load nothing from elsewhere."""

    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        await (_refusal(Headers(scope=scope)) or app)(scope, receive, send_with_headers)

    return guard
