"""Running a page on the loopback interface, behind a secret link."""

import mimetypes
import secrets
import socket
import sys
import tempfile
import time
import webbrowser
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from threading import Thread

import uvicorn
from starlette.types import ASGIApp

from mscfast.app.guard import guarded
from mscfast.common.blas import single_blas
from mscfast.common.errors import InputError

_BROWSER_START_SECONDS = 60


def _open_in_browser(address: str) -> None:
    if sys.platform in ("win32", "darwin"):
        webbrowser.open(address)
        return
    # Here the browser's command line shows to every user, so it gets a private file that leads to the link.
    # The file is in the home folder, since a browser that is packaged as a snap can read no other.
    with suppress(OSError), tempfile.TemporaryDirectory(prefix="mscfast-", dir=Path.home()) as folder:
        page = Path(folder, "open.html")
        page.write_text(f'<meta http-equiv="refresh" content="0; url={address}">', encoding="ascii")
        if webbrowser.open(page.as_uri()):
            time.sleep(_BROWSER_START_SECONDS)


def serve(
    app: ASGIApp, port: int, announce: Callable[[str], None], *, browser: bool = False, secret: bool = True
) -> None:
    """Serve an app, `guarded`, until interrupted. ``announce`` gets its link once that can be opened."""
    mimetypes.add_type("text/javascript", ".js")  # Windows' registry may say otherwise
    root = f"/{secrets.token_hex(16)}" if secret else ""
    config = uvicorn.Config(guarded(app, root), log_level="warning", lifespan="off", ws="none")
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise InputError(f"Cannot listen on port {port}: {error.strerror}. Choose another.") from error
    # Connections inherit this. Without it the end of an answer can wait 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    with listener, single_blas():
        address = f"http://127.0.0.1:{listener.getsockname()[1]}{root}/"
        announce(address)
        if browser:
            Thread(target=_open_in_browser, args=[address], daemon=True).start()
        uvicorn.Server(config).run([listener])
