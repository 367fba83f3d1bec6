"""Preparing a whole set of pictures."""

from collections.abc import Callable, Iterable
from pathlib import Path

from mscfast.common.checks import Pixels, one_of, real_number
from mscfast.common.files import StrPath, split_picture_suffix
from mscfast.common.threads import worker_count
from mscfast.images.prepare.borders import trim_borders
from mscfast.images.prepare.geometry import Size, center_crop, check_rule, pad_to_square, resize
from mscfast.images.prepare.hue import rotate_hue
from mscfast.images.saving import claim_folder, find_originals, for_each_picture, save_picture
from mscfast.images.sources import Source


def prepare_pictures(
    paths: StrPath | Iterable[StrPath],
    folder: StrPath,
    *,
    trim: bool = False,
    crop: str | None = None,
    pad: bool = False,
    hue: float = 0,
    format: str = "png",
    workers: int | None = None,
    progress: Callable[[int, int], None] | None = None,
    **rule: int | Size,
) -> dict[str, str]:
    """Trim, crop, resize, pad and rotate the hue of pictures, in that order, and save them in a folder.

    Parameters
    ----------
    paths : path or list of paths
        Pictures, folders or zip archives.
    folder : path
        New or empty, or begun with the same settings. No file with other contents is ever replaced.
    trim, pad : bool
        See `trim_borders` and `pad_to_square`.
    crop : {"square", "power-of-two"}, optional
        See `center_crop`.
    hue : float
        Degrees; see `rotate_hue`.
    format : {"png", "jpg"}
    workers : int, optional
    progress : callable, optional
        Called with the number of pictures done, and their total.
    **rule
        At most one of the rules of `resize`.

    Returns
    -------
    dict
        Why a picture was not saved, by its name. It is empty if all went well.

    Examples
    --------
    >>> import tempfile
    >>> from PIL import Image
    >>> with tempfile.TemporaryDirectory() as place:
    ...     Image.new("RGB", (60, 40), "teal").save(f"{place}/7.jpg")
    ...     prepare_pictures(f"{place}/7.jpg", f"{place}/ready", longer_side=30, pad=True)
    {}
    """
    folder, workers, hue = Path(folder), worker_count(workers), real_number("hue", hue)
    one_of("format", format, ("png", "jpg"))
    if crop is not None:
        one_of("crop", crop, ("square", "power-of-two"))
    if rule:
        check_rule(rule)
    sources = find_originals(paths, folder)
    names = {source: f"{split_picture_suffix(source.name)[0]}.{format}" for source in sources}
    steps = {"trim": trim, "crop": crop, **rule, "pad": pad, "hue": hue, "format": format}
    claim_folder(folder, list(names.values()), {"command": "prepare", **steps})

    def prepare(source: Source, rgb: Pixels) -> None:
        rgb = trim_borders(rgb) if trim else rgb
        rgb = center_crop(rgb, power_of_two=crop != "square") if crop else rgb
        if pad or rule:
            rgb = (pad_to_square if pad else resize)(rgb, **rule)
        rgb = rotate_hue(rgb, hue, workers=workers) if hue else rgb
        save_picture(rgb, folder / names[source])

    return for_each_picture(sources, prepare, workers, progress)
