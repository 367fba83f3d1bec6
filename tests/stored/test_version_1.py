"""What release 0.1.0 wrote, from simulated pictures and ratings, still opens."""

import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import PIL
import pytest

from mscfast import load_image, uglifier
from mscfast.qip import read_qips
from mscfast.qip.batch import Batch
from mscfast.ratings import score_votes
from mscfast.report.folder import read_results
from mscfast.tables.write import read_record


@pytest.fixture
def stored(tmp_path):
    return Path(shutil.copytree(Path(__file__).with_name("v1"), tmp_path / "v1"))


def test_a_score_table_keeps_its_scores_and_may_be_written_again(cli, stored):
    scores = score_votes(stored / "scores.csv")
    assert (scores.method, scores.span) == ("likelihood", (0.5, 7.5))
    np.testing.assert_array_equal(
        scores.score, pd.read_csv(stored / "scores.csv", converters={"mu": float})["mu"]
    )
    assert read_record(stored / "scores.csv")["settings"]["scale"] == [1, 7]
    cli("fit", stored / "simulated-ratings.csv", "--method", "likelihood", "-o", stored / "scores.csv")
    # The stored scores come from a search that stopped within about 1e-4 of the optimum.
    np.testing.assert_allclose(score_votes(stored / "scores.csv").score, scores.score, atol=3e-4)
    assert (
        "holds qips"
        in cli("fit", stored / "simulated-ratings.csv", "-o", stored / "qips.csv", status=2).output
    )


def test_a_checkpoint_is_resumed(cli, stored, monkeypatch):
    earlier = read_qips(stored / "qips.csv")
    monkeypatch.setattr(PIL, "__version__", read_record(stored / "qips.csv")["pillow_version"])
    monkeypatch.setattr(Batch, "row", lambda *_: pytest.fail("a stored row was measured again"))
    cli("qip", stored / "pictures.zip", "--metrics", "rms_contrast,mean_red", "-o", stored / "qips.csv")
    pd.testing.assert_frame_equal(read_qips(stored / "qips.csv"), earlier)


def test_a_recipe_gives_its_pixels(stored):
    recipe = uglifier.Recipe.from_json((stored / "recipe.json").read_text())
    edit = uglifier.apply(load_image(stored / "prepared/1.png"), recipe)
    np.testing.assert_array_equal(edit, load_image(stored / "edit.png"))


def test_a_picture_folder_is_known_by_its_settings(cli, stored):
    earlier = (stored / "prepared/1.png").read_bytes()
    cli("prepare", stored / "pictures.zip", "-o", stored / "prepared", "--longer-side", 13, status=2)
    cli("prepare", stored / "pictures.zip", "-o", stored / "prepared", "--longer-side", 12)
    assert (stored / "prepared/1.png").read_bytes() == earlier


@pytest.mark.parametrize(("folder", "kind"), [("validation", "validation"), ("study", "attributes")])
def test_a_reports_results_open_whole(stored, folder, kind):
    results = read_results(stored / folder)
    assert results["kind"] == kind
    assert json.loads((stored / folder / "results.json").read_text()).items() <= results.items()


def test_a_pickled_forest_predicts_as_it_did(stored):
    model = pickle.loads((stored / "forest.pickle").read_bytes())
    expected = json.loads((stored / "forest.json").read_text())
    np.testing.assert_array_equal(model.predict(np.array(expected["x"])), expected["predicted"])
