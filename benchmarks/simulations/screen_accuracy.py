"""How well the screen does on the half of OASIS that it was not tuned on, and on pictures composed from it.

python -m benchmarks.simulations.screen_accuracy FOLDER, which keeps the models' outputs for another run.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import RidgeCV
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold, cross_val_predict

from benchmarks import oasis, planted
from mscfast.curation import ScreenOptions, screen_pictures
from mscfast.curation.embeddings import embedding_table
from mscfast.curation.options import KINDS, MODEL

place = Path(sys.argv[1])
table = oasis.pictures().set_index("image")
held_out = table.query("half == 'held out'")


def screen(paths, name, **options):
    return screen_pictures(paths, checkpoint=place / f"{name}.checkpoint", **options)


def made_once(name, make):
    """Return a folder of made pictures and their table. Making them again would void the checkpoint."""
    if not (place / f"{name}.csv").exists():
        (place / name).mkdir(parents=True, exist_ok=True)
        make(place / name).to_csv(place / f"{name}.csv", index=False)
    return place / name, pd.read_csv(place / f"{name}.csv")


folder, composed = made_once("composed", lambda output: oasis.compose("held out", output))
for detector in ({}, {"detector": "none"}):
    found = screen(
        oasis.paths(held_out.index), "oasis", only=["content", "embeddings"], components=0, **detector
    )
    scores = found.pictures.set_index("image")
    print(f"\n{len(scores)} held-out pictures", detector)
    for kind, category in (("people", "Person"), ("animals", "Animal")):
        is_one = held_out["category"] == category
        area, recall = roc_auc_score(is_one, scores[kind]), (scores[kind][is_one] >= 0.5).mean()
        print(f"{kind}: AUC {area:.3f}, recall {recall:.3f}")
    print(f"flagged among {held_out['nature'].sum()} of nature:", scores["flagged"][held_out["nature"]].sum())
    laid_in = composed.merge(screen(folder, "composed", only="content", **detector).pictures)
    laid_in["as its kind"] = [row[row["kind"]] >= 0.5 for _, row in laid_in[["kind", *KINDS]].iterrows()]
    print(
        "Composed pictures:", laid_in.groupby(["kind", "height"])[["as its kind", "flagged"]].mean(), sep="\n"
    )

folder, copies = made_once(
    "planted",
    lambda output: planted.plant(
        oasis.paths(held_out.index[::3]), output, 140, 100, ("cropped", "recoloured")
    ),
)
for model in (None, MODEL):
    pictures = screen(folder, "planted", only="duplicates", model=model).pictures.set_index("image")
    shares, false = planted.tally(copies, pictures["duplicate_of"])
    print(f"\nPlanted copies found with the model {model}: {shares.to_dict()}; false: {len(false)}")

rest = screen(oasis.paths(table.index.difference(held_out.index)), "oasis", only="embeddings", components=0)
vectors = pd.concat([found.embeddings, rest.embeddings]).set_index("image").loc[table.index]
components = embedding_table(
    dict(zip(table.index, vectors.to_numpy(), strict=True)), ScreenOptions().components
)
components.to_csv(place / "embeddings.csv", index=False)
beauty = table["beauty_mean"]
for name, columns in (("components", components.iloc[:, 1:]), ("vectors", vectors)):
    ridge = RidgeCV(np.logspace(-2, 2, 9))
    predicted = cross_val_predict(ridge, columns, beauty, groups=table["theme"], cv=GroupKFold(10))
    print(f"Beauty from the {name}, whole themes held out: r = {np.corrcoef(predicted, beauty)[0, 1]:.3f}")
