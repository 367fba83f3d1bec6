"""``mscfast uglify``: edit one picture by a recipe."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from mscfast.cli.shell import EXISTING_FILE, OUTPUT_FILE, workers_option
from mscfast.uglifier.controls import SLIDERS, SWAPS

quality_option = click.option(
    "--quality",
    type=click.IntRange(1, 100),
    metavar="N",
    help="Of a JPEG.  [default: as its original, or 95]",
)


@click.command("uglify", short_help="Edit a picture with the Uglifier, or replay a recipe.")
@click.argument("picture", type=EXISTING_FILE)
@click.option("-o", "--output", type=OUTPUT_FILE, required=True, help="A .png, .jpg, .tif or .bmp file.")
@click.option("--recipe", "recipe_file", type=EXISTING_FILE, help="A saved recipe. Other options change it.")
@click.option("--save-recipe", "recipe_output", type=OUTPUT_FILE, help="Write the recipe that was used.")
@click.option("--overwrite", is_flag=True, help="Replace existing outputs. Inputs are never replaced.")
@quality_option
@workers_option
@click.option("--editor", metavar="NAME", help="Who made the edit, for the recipe.")
@click.option("--seed", type=int, help="Fixes both kinds of noise.  [default: 0]")
@click.option("--palette", metavar="NAME|PICTURE", help="reddish, bluish, greenish, whitish, or any picture.")
@click.option("--swap", type=click.Choice(SWAPS), help="The channels that become red, green and blue.")
@click.option("--disable", metavar="CHANNELS", help="The channels to set to zero, such as g or rb.")
@click.option("--equalise/--no-equalise", default=None, help="Make the picture grey.")
@click.option("--keep-size/--no-keep-size", default=None, help="Enlarge a crop to full size.  [default: yes]")
def command(
    picture: Path,
    output: Path,
    recipe_file: Path | None,
    recipe_output: Path | None,
    overwrite: bool,
    quality: int | None,
    workers: int | None,
    **settings: Any,
) -> None:
    """Edit PICTURE by a saved recipe, by the options below, or by both.

    \b
    mscfast uglify 7.jpg -o ugly.png --phase-noise 0.4 --palette greenish --save-recipe ugly.json
    mscfast uglify 8.jpg -o same-edit.png --recipe ugly.json
    """  # noqa: D301  (click reads the \b)
    from dataclasses import replace

    from mscfast.images import Source
    from mscfast.images.originals import read_original
    from mscfast.images.saving import save_picture
    from mscfast.uglifier import PALETTES, Recipe, apply, palette_of
    from mscfast.uglifier.edits import save_recipe
    from mscfast.uglifier.recipe import VERSION

    inputs = [picture, recipe_file] if recipe_file else [picture]
    given = {name: value for name, value in settings.items() if value is not None}
    if given.get("palette") not in (None, *PALETTES) and Path(given["palette"]).is_file():
        inputs.append(Path(given["palette"]))
        given["palette"] = palette_of(inputs[-1])
    if "keep_size" in given:
        given["version"] = VERSION  # version 1 would not heed it
    recipe = replace(Recipe.load(recipe_file) if recipe_file else Recipe(), **given)
    with read_original(Source(str(picture), str(picture))) as original:
        edited = apply(original.rgb, recipe, workers=workers)
    saves = [(output, partial(save_picture, edited, jpeg=quality or original.jpeg, inputs=inputs))]
    if recipe_output:
        saves.append((recipe_output, partial(save_recipe, recipe, inputs=[*inputs, output])))
    # A file that exists goes first, so that its refusal leaves no picture beside the recipe of another.
    for path, save in sorted(saves, key=lambda pair: not pair[0].exists()):
        save(path, overwrite=overwrite)


command.params += [
    click.Option(
        [f"--{one.name.replace('_', '-')}"], type=float, metavar=f"{one.low}..{one.high}", help=one.meaning
    )
    for one in SLIDERS
]
