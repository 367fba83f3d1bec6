"""The command around the models: without the extra, with faults, and with a stand-in that writes captions."""

import sys
from contextlib import nullcontext
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA

from mscfast.common.batches import run_batches
from mscfast.common.checkpoint import open_checkpoint
from mscfast.curation import passes, screening
from mscfast.curation.embeddings import embedding_table
from tests.curation.scenes import scene, scenes_in


@pytest.fixture
def photos(tmp_path):
    folder = scenes_in(tmp_path / "photos", 3)
    scene(0).resize((120, 90)).save(folder / "=small.png")
    return folder


def pictures(folder):
    return pd.read_csv(folder / "pictures.csv", keep_default_na=False, index_col="image")


def test_without_the_extra_duplicates_work_and_the_rest_says_what_to_install(
    cli, photos, tmp_path, monkeypatch
):
    for module in ("torch", "transformers", "huggingface_hub"):
        monkeypatch.setitem(sys.modules, module, None)
    said = cli("screen", photos, "-o", tmp_path / "out", status=2).output
    assert "pip install '.[models]'" in said
    assert "--only duplicates" in said
    assert (
        "1 copy of 1 photograph"
        in cli("screen", photos, "-o", tmp_path / "out", "--only", "duplicates").output
    )
    table = pictures(tmp_path / "out")
    assert list(table.columns[:2]) == ["flagged", "duplicate_of"]
    assert table["duplicate_of"].to_dict() == {"0.jpg": "", "1.jpg": "", "2.jpg": "", "'=small.png": "0.jpg"}


def test_a_run_resumes_names_what_it_cannot_read_and_keeps_decisions(cli, photos, tmp_path, monkeypatch):
    out, read, reader = tmp_path / "out", [], passes.read_reduced
    monkeypatch.setattr(
        passes, "read_reduced", lambda one, *rest: read.append(one.name) or reader(one, *rest)
    )
    (photos / "cut.jpg").write_bytes((photos / "1.jpg").read_bytes()[:900])
    (photos / "notes.docx").write_text("no picture")
    said = cli("screen", photos, "-o", out, "--only", "duplicates", status=1).output
    assert "Cannot read cut.jpg" in said
    assert "Passed over 1 other file" in said
    assert pictures(out).loc["cut.jpg", ["flagged", "reasons"]].tolist() == [True, "unreadable"]

    (out / "decisions.csv").write_text("image,decision\n2.jpg,drop\n")
    scene(1).save(photos / "cut.jpg", quality=50)
    read.clear()
    cli("screen", photos, "-o", out, "--only", "duplicates")
    assert read == ["cut.jpg"]
    assert pictures(out).loc["cut.jpg", "duplicate_of"] == "1.jpg"
    assert (out / "decisions.csv").read_text() == "image,decision\n2.jpg,drop\n"


def test_a_table_of_the_users_is_never_replaced(cli, photos, tmp_path):
    (tmp_path / "pictures.csv").write_text("mine")
    assert "pictures.csv" in cli("screen", photos, "-o", tmp_path, "--only", "duplicates", status=2).output
    assert (tmp_path / "pictures.csv").read_text() == "mine"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--only", "colour"], "colour"),
        (["--only", ","], "names no step"),
        (["--phrase", "People"], "Reword it"),
        (["--only", "duplicates", "--phrase", "a lake"], "--phrase needs the step 'content'"),
        (["--allow", "animal"], "Did you mean 'animals'"),
        (["--threshold", "50"], "from 0 to 1"),
        (["--only", "duplicates", "--max-megapixels", "0.001"], "No picture could be read"),
    ],
)
def test_bad_options_are_refused(cli, photos, tmp_path, arguments, message):
    assert message in cli("screen", photos, "-o", tmp_path / "out", *arguments, status=2).output


def test_captions_flag_what_they_mention_and_give_the_figure_of_elements(cli, photos, tmp_path, monkeypatch):
    texts = ["A bride by a wall under trees.", "Trees, and no people.", "", "A ladybug on a path."]
    network = SimpleNamespace(identity="stand-in", record={"name": "stand-in"})
    monkeypatch.setattr(screening.Network, "find", lambda *_: network)
    monkeypatch.setattr(passes, "Captioner", lambda _network: lambda images: texts[: len(images)])
    monkeypatch.setattr(passes, "running", lambda _threads: nullcontext())
    cli("screen", photos, "-o", tmp_path / "out", "--only", "captions", "--allow", "made_objects")
    table = pictures(tmp_path / "out")
    assert table["caption"].tolist() == texts
    assert table["reasons"].tolist() == ["people", "", "", "animals"]
    assert table["seen"].tolist() == ["bride", "", "", "ladybug"]
    elements = pd.read_csv(tmp_path / "out/elements.csv", index_col="element")["pictures"]
    assert elements[["trees", "buildings", "structures", "sky"]].tolist() == [2, 1, 1, 0]
    assert "67%" in (tmp_path / "out/figures/elements.svg").read_text()


def test_batches_are_saved_by_unit_so_that_a_stopped_run_repeats_none(tmp_path):
    seen = []

    def work(batch):
        if 7 in batch and len(seen) < 7:
            raise KeyError
        seen.extend(batch)
        return [unit * unit for unit in batch]

    with open_checkpoint(tmp_path / "saved") as saved:
        with pytest.raises(KeyError):
            run_batches(lambda: work, range(8), saved, size=3, workers=1)
        seen.append("stopped")
        assert list(run_batches(lambda: work, range(-1, 8), saved, size=3, workers=1)) == [1, *squares(8)]
        assert seen == [0, 1, 2, 3, 4, 5, "stopped", -1, 6, 7]
        assert list(run_batches(pytest.fail, range(8), saved, size=3)) == squares(8)


def squares(count):
    return [unit * unit for unit in range(count)]


def test_components_are_scikit_learns_and_those_of_another_set_have_other_names():
    vectors = dict(enumerate(np.random.default_rng(0).normal(size=(30, 8))))
    table = embedding_table(vectors, 3).set_index("image")
    np.testing.assert_allclose(table, PCA(3).fit_transform(list(vectors.values())), atol=1e-6)
    del vectors[0]
    assert table.columns.intersection(embedding_table(vectors, 3).columns).empty
