"""Folders of photographs with planted copies, for the search for duplicates."""

import shutil

import numpy as np
import pandas as pd
from PIL import Image, ImageEnhance, ImageOps

from mscfast.images.prepare import rotate_hue


def _resized(image, rng):
    scale = rng.uniform(0.3, 1.5)
    return image.resize([round(side * scale) for side in image.size], int(rng.choice([1, 2, 3])))


def _framed(image, rng):
    """A frame in white, black or any colour: even, with other widths above and below, or double."""
    for _ in range(rng.choice([1, 1, 1, 2])):
        colour = [(255, 255, 255), (0, 0, 0), tuple(rng.integers(256, size=3).tolist())][rng.integers(3)]
        side, top, bottom = (rng.uniform(0.01, 0.12, 3) * image.width).astype(int).tolist()
        image = ImageOps.expand(image, side if rng.random() < 0.6 else (side, top, side, bottom), colour)
    return _resized(image, rng) if rng.random() < 0.5 else image


def _cropped(image, rng):
    width, height = (rng.uniform(0.55, 0.95, 2) * image.size).astype(int)
    left, top = rng.integers(image.width - width), rng.integers(image.height - height)
    return image.crop((left, top, left + width, top + height))


def _recoloured(image, rng):
    if rng.random() < 0.25:
        return image.convert("L")
    image = Image.fromarray(rotate_hue(image, rng.uniform(30, 330), workers=1))
    for enhance in (ImageEnhance.Brightness, ImageEnhance.Contrast):
        image = enhance(image).enhance(rng.uniform(0.7, 1.3))
    return image


EDITS = {"resized": _resized, "framed": _framed, "cropped": _cropped, "recoloured": _recoloured}
WITHOUT_MODEL = ("identical", "resized", "recompressed", "framed")


def plant(photographs, output, originals, copies, kinds=WITHOUT_MODEL, seed=0):
    """Write originals and copies. Past the photographs, originals are their mirror images and rotations."""
    rng, rows = np.random.default_rng(seed), []
    for number in range(originals):
        turn, which = divmod(number, len(photographs))
        rows.append((f"{number}.jpg", "original", number))
        image = Image.open(photographs[which]).convert("RGB")
        (image.transpose(turn - 1) if turn else image).save(output / rows[-1][0], quality=90)
    for number, original in enumerate(rng.choice(originals, copies, replace=False)):
        kind, source = kinds[number % len(kinds)], output / f"{original}.jpg"
        rows.append((f"{original}-{kind}.jpg", kind, original))
        if kind == "identical":
            shutil.copy(source, output / rows[-1][0])
        elif kind == "recompressed":
            Image.open(source).save(output / rows[-1][0], quality=int(rng.integers(15, 70)))
        else:
            EDITS[kind](Image.open(source), rng).save(output / rows[-1][0], quality=int(rng.integers(60, 96)))
    return pd.DataFrame(rows, columns=["image", "kind", "photograph"])


def tally(planted, duplicate_of):
    """Return the share of copies that joined their original, by kind, and those that joined another."""
    group = duplicate_of.where(duplicate_of != "", duplicate_of.index)
    table = planted.set_index("image").assign(group=group)
    copies = table.query("kind != 'original'")
    found = copies["group"] == group[copies["photograph"].astype(str) + ".jpg"].to_numpy()
    false = table[table["photograph"] != table["photograph"][table["group"]].to_numpy()]
    return found.groupby(copies["kind"]).mean(), false
