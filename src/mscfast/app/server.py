"""Running the app on the loopback interface."""

import socket
from collections.abc import Callable

import numpy as np
import uvicorn

from mscfast.app.routes import create_app
from mscfast.app.studio import Studio
from mscfast.common.blas import single_blas
from mscfast.common.errors import InputError
from mscfast.uglifier import Recipe, apply


def serve(studio: Studio, port: int, announce: Callable[[str], None]) -> None:
    """Serve until interrupted. ``announce`` gets the page's address as soon as it can be opened."""
    config = uvicorn.Config(create_app(studio), log_level="warning", lifespan="off", ws="none")
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise InputError(f"Cannot listen on port {port}: {error.strerror}. Leave out --port.") from error
    # Connections inherit this. Without it the end of an answer can wait 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    apply(np.zeros((2, 2), np.uint8), Recipe(phase_noise=1))  # imports the FFT before a slider waits for it
    with listener, single_blas():
        announce(f"http://127.0.0.1:{listener.getsockname()[1]}/")
        uvicorn.Server(config).run([listener])
