"""OASIS's pictures (Kurdi, Lozano and Banaji 2017) in two halves, and pictures composed from them.

MSCFAST_OASIS names the folder of the 900 pictures. The phrases and thresholds of the screen were chosen on
the half "tuning". Whole themes, such as Dog1 to Dog31, go to one half.
"""

import os
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image, ImageDraw, ImageFilter, ImageFont

# Model-labelled: pictures in which nothing but nature is to be seen, and themes that show a made object.
NATURE = (
    r"(Lake([1257]|1[1-6])|Beach2|Sunset[1-5]|Snow\d|Grass\d|Dirt[1345]|Rocks\d|Bark\d|Flowers[1-8]"
    r"|Pinecone[34]|Acorns\d|Nature2|Woods1|Sunflower1|Rainbow\d|Volcano1|Lava1)\.jpg"
)
MADE = (
    r"(Alcohol|Ambulance|Barrels|Bed|Boat|Bottle|Car|Cups|Firehydrant|Gun|Keyboard|Keys|Officesupplies|Phone"
    r"|Present|Rubberduck|Satellite|Soccer|Storage|Swingset|Toilet|Windmill)\d+\.jpg"
)
TEXTS = ("© Northlight Photo", "2014/07/19 14:32", "Trail closed", "www.example.org", "SAMPLE", "Summer 2009")
HEIGHTS = {"people": (3, 6), "animals": (3, 6), "made_objects": (3, 6), "writing": (12, 25)}
"""What is laid in is this many times lower than the picture."""


def folder():
    return Path(os.environ["MSCFAST_OASIS"])


def paths(names):
    return [folder() / name for name in names]


def pictures():
    table = pd.read_csv(Path(os.environ["MSCFAST_TEST_DATA"], "oasis/pictures.csv"))
    table["theme"] = table["image"].str.replace(r"\d+\.jpg", "", regex=True)
    table["half"] = [("tuning", "held out")[zlib.crc32(theme.encode()) % 2] for theme in table["theme"]]
    table["nature"] = table["image"].str.fullmatch(NATURE)
    return table


def _lay_in(scene, subject, height, rng):
    size = (height * subject.width // subject.height, height)
    mask = Image.new("L", size)
    ImageDraw.Draw(mask).ellipse((2, 2, size[0] - 3, size[1] - 3), fill=255)
    corner = [int(rng.integers(whole - part)) for whole, part in zip(scene.size, size, strict=True)]
    scene.paste(subject.resize(size, Image.LANCZOS), corner, mask.filter(ImageFilter.GaussianBlur(1.5)))


def _write_on(scene, text, height, rng):
    font = ImageFont.load_default(height)
    width = int(font.getlength(text))
    left, top = int(rng.integers(scene.width - width)), int(rng.integers(scene.height - 2 * height))
    is_light = np.mean(scene.crop((left, top, left + width, top + height)).convert("L")) > 150
    ImageDraw.Draw(scene).text((left, top), text, "black" if is_light else "white", font)


def compose(half, output, each=20):
    """Lay an oval from another picture, or a line of text, into nature pictures. Return what is in each."""
    table = pictures().query("half == @half")
    subjects = {
        "people": table.query("category == 'Person'"),
        "animals": table.query("category == 'Animal'"),
        "made_objects": table[table["image"].str.fullmatch(MADE)],
    }
    rng, rows = np.random.default_rng(0), []
    for kind, heights in HEIGHTS.items():
        for lower in heights:
            for number in range(each):
                scene = Image.open(folder() / rng.choice(table.query("nature")["image"])).convert("RGB")
                if kind == "writing":
                    _write_on(scene, rng.choice(TEXTS), scene.height // lower, rng)
                else:
                    subject = Image.open(folder() / rng.choice(subjects[kind]["image"])).convert("RGB")
                    _lay_in(scene, subject, scene.height // lower, rng)
                rows.append((f"{kind}-{lower}-{number}.jpg", kind, f"1/{lower}"))
                scene.save(output / rows[-1][0], quality=90)
    return pd.DataFrame(rows, columns=["image", "kind", "height"])
