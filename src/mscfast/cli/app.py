"""``mscfast app``: the Uglifier and the image properties, in a browser."""

from pathlib import Path

import click

from mscfast.cli.shell import EXISTING_PATH, OUTPUT_FOLDER, say
from mscfast.common.errors import import_extra


@click.command("app", short_help="Edit and measure pictures in your browser.")
@click.argument("paths", nargs=-1, type=EXISTING_PATH)
@click.option("-o", "--output", type=OUTPUT_FOLDER, default="edits", show_default=True, help="Where to save.")
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="The port.  [default: any free one]")
@click.option("--browser/--no-browser", default=True, show_default=True, help="Open the page.")
def command(paths: tuple[Path, ...], output: Path, port: int, browser: bool) -> None:
    """Serve a page on this computer that edits the pictures in PATHS and measures dropped ones.

    PATHS are pictures, folders or zip archives. Each edit is saved as a new picture with its recipe, in the
    subfolder beautified or uglified of the output folder. Originals are only read. Stop with Ctrl-C.
    """
    for module in ("starlette", "uvicorn"):
        import_extra(module, "app")
    import webbrowser
    from threading import Thread

    from mscfast.app.server import serve
    from mscfast.app.studio import Studio

    studio = Studio(paths, output)
    if studio.linked_out:
        say(f"{studio.linked_out:,} links to pictures outside the given folders are left out.")

    def announce(address: str) -> None:
        say(f"mscfast is at {address} (Ctrl-C stops it).")
        if browser:
            Thread(target=webbrowser.open, args=[address], daemon=True).start()  # a text browser would block

    serve(studio, port, announce)
