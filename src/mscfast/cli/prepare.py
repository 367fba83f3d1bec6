"""``mscfast prepare``: trim, crop, resize and pad pictures, and rotate their hue."""

import re
from pathlib import Path
from typing import Any

import click

from mscfast.cli.shell import (
    EXISTING_PATH,
    OUTPUT_FOLDER,
    end_with_failures,
    progress_bar,
    say,
    workers_option,
)


def _size(_context: click.Context, _option: click.Parameter, text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    if not (sides := re.fullmatch(r"(\d{1,9})[xX×](\d{1,9})", text)):
        raise click.BadParameter(f"{text!r} is not a width and a height such as 1920x1080.")
    return int(sides[1]), int(sides[2])


@click.command("prepare", short_help="Trim, crop, resize or pad pictures, or rotate their hue.")
@click.argument("paths", nargs=-1, required=True, type=EXISTING_PATH)
@click.option("-o", "--output", type=OUTPUT_FOLDER, required=True, help="A new or empty folder.")
@click.option("--trim", is_flag=True, help="Cut off plain frames and coloured borders.")
@click.option("--crop", type=click.Choice(["square", "power-of-two"]), help="Keep a square from the middle.")
@click.option("--longer-side", type=int, metavar="N", help="Resize to this longer side.")
@click.option("--shorter-side", type=int, metavar="N", help="Resize to this shorter side.")
@click.option("--width", type=int, metavar="N", help="Resize to this width.")
@click.option("--height", type=int, metavar="N", help="Resize to this height.")
@click.option("--pixels", type=int, metavar="N", help="Resize to about this many pixels.")
@click.option("--width-plus-height", type=int, metavar="N", help="Resize to about this sum of the sides.")
@click.option("--display", callback=_size, metavar="WxH", help="Resize to fit this display.")
@click.option("--size", callback=_size, metavar="WxH", help="Resize to this size, whatever the aspect ratio.")
@click.option("--pad", is_flag=True, help="Pad to a square with the mean colour.")
@click.option("--hue", type=float, metavar="DEGREES", help="Rotate hue in Lab.")
@click.option("--format", type=click.Choice(["png", "jpg"]), default="png", show_default=True)
@workers_option
def command(paths: tuple[Path, ...], output: Path, **options: Any) -> None:
    """Save changed copies of the pictures in PATHS (pictures, folders or zip archives).

    The steps run in the order of the options below. Give at most one way to resize.
    """
    from mscfast.images.prepare import prepare_pictures

    given = {name: value for name, value in options.items() if value is not None}
    with progress_bar("Pictures") as progress:
        failures = prepare_pictures(paths, output, progress=progress, **given)
    say(f"The pictures are in {output}.")
    end_with_failures(failures)
