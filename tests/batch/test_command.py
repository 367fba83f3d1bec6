import json
import shutil

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from mscfast import qip
from mscfast.qip import batch

QUICK = ("--metrics", "color,size")


@pytest.fixture
def measured(monkeypatch):
    """Counts the pictures that are measured."""
    calls, measure_picture = [], batch.measure_picture
    monkeypatch.setattr(batch, "measure_picture", lambda *given: calls.append(1) or measure_picture(*given))

    def count():
        total = len(calls)
        calls.clear()
        return total

    return count


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "parquet"])
def test_the_table_holds_what_measure_gives_bit_for_bit(cli, pictures, tmp_path, suffix):
    (pictures / "0.png").rename(pictures / "=1+1, é.PNG")
    cli("qip", pictures, "-o", tmp_path / f"out.{suffix}", *QUICK)
    table = qip.read_qips(tmp_path / f"out.{suffix}")
    assert list(table.index) == sorted(path.name for path in pictures.iterdir())
    for name, row in table.iterrows():
        assert row.to_dict() == qip.measure(pictures / name, ["color", "size"])


def test_an_archive_a_list_and_the_function_give_the_folders_table(cli, pictures, tmp_path):
    archive = shutil.make_archive(tmp_path / "set", "zip", pictures)
    (tmp_path / "list.txt").write_text("\n".join(map(str, sorted(pictures.iterdir()))))
    for name, path in {"folder": pictures, "archive": archive, "listed": tmp_path / "list.txt"}.items():
        cli("qip", path, "-o", tmp_path / f"{name}.csv", *QUICK)
        assert (tmp_path / f"{name}.csv").read_bytes() == (tmp_path / "folder.csv").read_bytes()
    frame = qip.measure_many(pictures, ["color", "size"], workers=3)
    assert [frame.columns[0], *frame.columns[-2:]] == ["image", "notes", "error"]
    assert frame.set_index("image").iloc[:, :-2].to_dict() == qip.read_qips(tmp_path / "folder.csv").to_dict()


def test_toolbox_names_are_those_of_a_toolbox_table(cli, data, pictures, tmp_path):
    cli("qip", pictures / "0.png", "-o", tmp_path / "out.csv", "--names", "toolbox")
    theirs = pd.read_csv(data / "ava/AVA_QIPs.csv").columns
    assert list(pd.read_csv(tmp_path / "out.csv").columns) == [*theirs, "notes", "error"]


def test_parameters_are_options_and_are_recorded(cli, pictures, tmp_path):
    options = ["--phog-levels", 2, "--phog-weights", "1,3", "--phog-angle", 180]
    cli("qip", pictures / "0.png", "-o", tmp_path / "out.csv", "--metrics", "phog", *options)
    expected = qip.measure(pictures / "0.png", "phog", phog_levels=2, phog_weights=(1, 3), phog_angle=180)
    assert qip.read_qips(tmp_path / "out.csv").iloc[0].to_dict() == expected
    assert json.loads((tmp_path / "out.csv.json").read_text())["parameters"]["phog_weights"] == [1, 3]


def test_the_list_names_every_column(cli):
    listed = cli("qip", "--list").output
    assert all(column.name in listed and column.meaning in listed for column in qip.COLUMNS)


def test_bad_files_get_a_row_and_other_files_a_count(cli, pictures, tmp_path):
    (pictures / "empty.jpg").touch()
    (pictures / "cut.png").write_bytes((pictures / "0.png").read_bytes()[:900])
    (pictures / "Thumbs.db").touch()
    output = cli("qip", pictures, "-o", tmp_path / "out.csv", *QUICK, status=1).output
    assert "Passed over 1 other file" in output
    table = pd.read_csv(tmp_path / "out.csv", index_col="image")
    failed = table[table.error.notna()]
    assert list(failed.index) == ["cut.png", "empty.jpg"]
    assert failed.iloc[:, :-1].isna().all(axis=None)
    assert table.rms_contrast.count() == 5


def test_a_rerun_measures_only_new_changed_and_failed_pictures(cli, pictures, tmp_path, measured):
    command = ("qip", pictures, "-o", tmp_path / "out.csv", *QUICK)
    cli(*command, "--max-megapixels", 0.001, status=2)
    cli(*command)
    assert measured() == 5
    cli(*command)
    assert measured() == 0
    Image.new("RGB", (9, 9), "red").save(pictures / "1.png")
    (pictures / "2.png").rename(pictures / "new.png")
    cli(*command)
    assert measured() == 2
    table = qip.read_qips(tmp_path / "out.csv")
    assert list(table.index) == ["0.png", "1.png", "3.png", "4.png", "new.png"]
    assert table.mean_red["1.png"] == 255
    cli(*command, "--as-stored")
    assert measured() == 5


def test_rows_without_the_weights_are_measured_again_once_they_are_there(
    cli, data, pictures, tmp_path, monkeypatch
):
    command = ("qip", pictures / "0.png", pictures / "1.png", "-o", tmp_path / "out.csv")
    monkeypatch.delenv("MSCFAST_ALEXNET_CONV1", raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("HOME", str(tmp_path))
    assert cli(*command).output.count("MSCFAST_ALEXNET_CONV1") == 1
    assert qip.read_qips(tmp_path / "out.csv").cnn_sparseness.isna().all()
    cli(*command, "--metrics", "cnn_sparseness", status=2)
    monkeypatch.setenv("MSCFAST_ALEXNET_CONV1", str(data / "alexnet/bvlc_alexnet_conv1.npy"))
    cli(*command)
    assert qip.read_qips(tmp_path / "out.csv").cnn_sparseness.notna().all()


def test_a_run_in_which_everything_fails_keeps_the_previous_table(cli, pictures, tmp_path):
    cli("qip", pictures, "-o", tmp_path / "out.csv", *QUICK)
    before = (tmp_path / "out.csv").read_bytes()
    (tmp_path / "empty.jpg").touch()
    assert "empty.jpg" in cli("qip", tmp_path / "empty.jpg", "-o", tmp_path / "out.csv", status=2).output
    assert (tmp_path / "out.csv").read_bytes() == before


@pytest.mark.parametrize(
    ("output", "options", "message"),
    [
        ("pictures/0.png/out.csv", (), "Cannot write"),
        ("out.doc", (), "Cannot tell the format"),
        ("out.csv", ("--metrics", "fractl"), "Did you mean 'fractal'"),
        ("out.csv", ("--phog-levels", 99), "--phog-levels"),
    ],
)
def test_a_bad_request_is_refused_before_any_work(
    cli, pictures, tmp_path, measured, output, options, message
):
    assert message in cli("qip", pictures, "-o", tmp_path / output, *options, status=2).output
    assert measured() == 0


def test_every_picture_of_the_formats_folder_is_measured(data):
    table = qip.measure_many(data / "formats", ["color", "balance", "fractal", "phog"])
    assert len(table) == 18 + 14 + 161
    assert (table.error == "").all()
    assert np.isfinite(table.rms_contrast).all()
    assert table.attrs["skipped"] == 3
