"""Fill a study of the MSC set's size with simulated raters, and kill a server under load 20 times.

Run from the project's root as ``python -m benchmarks.simulations.collect_study FOLDER``, with a new folder.
"""

import sys
from pathlib import Path
from random import Random

import pandas as pd
from PIL import Image

from mscfast.collect.database import transaction
from mscfast.collect.study import open_study
from mscfast.data import read_study
from tests.collect.load import rate_through_kills, stored_answers
from tests.collect.serving import make_pictures
from tests.collect.simulated import Bench, crowd, stimuli

SCENES = 5213  # of two versions each


def write_set(folder):
    """Write 10,426 tiny pictures and their manifest."""
    folder.mkdir(parents=True)
    pictures = pd.DataFrame(stimuli([2] * SCENES)).rename(columns={"name": "image"})
    pictures.loc[1::12, "category"] = "beautified"
    for name, digest in zip(pictures["image"], pictures["digest"], strict=True):
        Image.frombytes("L", (8, 8), digest.encode()).save(folder / name)
    pictures[["image", "category", "scene"]].to_csv(folder / "manifest.csv", index=False)
    return folder


def fill(pictures, folder):
    """Fill a study by the MSC protocol, and return the planted scores by name."""
    random = Random(0)
    with open_study([pictures], folder) as study, transaction(study.database):
        bench = Bench(study.database, study.procedure, random)
        names = bench.column("SELECT name FROM pictures ORDER BY id")
        scores = [random.uniform(1.5, 4.5) for _ in names]
        crowd(bench, scores, at_once=500, dropout=0.3)
    return pd.Series(scores, names)


def recover(folder):
    pictures = write_set(folder / "set")
    planted, table = fill(pictures, folder / "study"), read_study(folder / "study")
    finished, by_picture = table.groupby("rater")["finished"].first(), table.groupby("image")["rating"]
    print(f"{len(table):,} ratings by {len(finished):,} raters; {1 - finished.mean():.0%} of these left")
    print("pictures by their number of ratings:", by_picture.size().value_counts().to_dict())
    print("second versions of a scene:", table.duplicated(["rater", "scene"]).sum())
    print(f"mean rating and planted score: r = {by_picture.mean().corr(planted):.4f}", flush=True)


def kill(folder):
    load = rate_through_kills(make_pictures(folder / "few", 25), folder / "killed", kills=20, raters=200)
    stored = stored_answers(folder / "killed")
    print(f"20 kills: {len(load.acknowledged):,} answers acknowledged; replies: {dict(load.statuses)}")
    print(
        "lost:",
        len(load.acknowledged.items() - stored.items()),
        "extra:",
        len(stored) - len(load.acknowledged),
    )


if __name__ == "__main__":
    recover(Path(sys.argv[1]))
    kill(Path(sys.argv[1]))
