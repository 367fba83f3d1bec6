"""Where the checkpoint goes, and which rows of release 0.1.0 are taken over."""

import hashlib
import json
import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest

from mscfast.images import find_pictures, load
from mscfast.qip import measure_many
from mscfast.qip.batch import Batch
from tests.images.profiles import SRGB, profile
from tests.images.test_rare_kinds import RGB, deep_png, saved, thumbnail_first, tiff

OLD = -1.0


def first_release_checkpoint(path, pictures):
    """Write format 1, with a value that no measurement gives."""
    settings = json.dumps(["0.1.0", Batch.plan("mean_red", False, 1, {}).settings], sort_keys=True)
    digest = hashlib.sha256(settings.encode()).digest()[:16]
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript(
            f"PRAGMA application_id = {int.from_bytes(b'MSCF')}; PRAGMA user_version = 1;"
            "CREATE TABLE results (settings, key, stamp, result, PRIMARY KEY (settings, key))"
        )
        for source in find_pictures(pictures).sources:
            row = {"cut.png": '["cut.png",-1', "short.png": '["short.png"]'}.get(source.name)
            row = row or json.dumps([source.name, OLD, "", ""])
            database.execute(
                "INSERT INTO results VALUES (?, ?, ?, ?)", (digest, source.name, source.stamp(), row)
            )


def test_old_rows_are_taken_over_unless_they_are_damaged_or_their_picture_was_misread(tmp_path):
    deep = RGB * np.uint16(257)
    right = {"a.png": saved(RGB, "PNG"), "b.tif": tiff(deep), "c.png": deep_png(deep, profile(2.2, SRGB))}
    wrong = {
        "planar.tif": tiff(deep, True, photometric="rgb"),
        "thumbnail.tif": thumbnail_first(marked=True),
        "linear.png": deep_png(deep, profile(1, SRGB)),
        "integers.tif": tiff(RGB[..., 0].astype(np.uint32)),
        "cut.png": right["a.png"],
        "short.png": right["a.png"],
    }
    (folder := tmp_path / "in").mkdir()
    for name, stream in (right | wrong).items():
        (folder / name).write_bytes(stream.getvalue())
    first_release_checkpoint(tmp_path / "c", folder)
    assert OLD not in set(
        measure_many(folder, "mean_red", checkpoint=tmp_path / "c", as_stored=True).mean_red
    )
    for _ in range(2):
        table = measure_many(folder, "mean_red", checkpoint=tmp_path / "c")
        assert set(table.image[table.mean_red == OLD]) == set(right)


@pytest.mark.parametrize("affected", [False, True])
def test_old_rows_from_a_zip_are_measured_again_where_threads_could_mix_them(
    pictures, tmp_path, monkeypatch, affected
):
    monkeypatch.setattr(load, "THREADS_CAN_MIX_MEMBERS", affected)
    archive = shutil.make_archive(tmp_path / "set", "zip", pictures)
    first_release_checkpoint(tmp_path / "c", archive)
    assert set(measure_many(archive, "mean_red", checkpoint=tmp_path / "c").mean_red != OLD) == {affected}


def test_the_checkpoint_can_go_elsewhere_but_over_no_other_file(cli, pictures, tmp_path):
    command = ("qip", pictures, "-o", tmp_path / "out/q.csv", "--metrics", "size", "--checkpoint")
    before = (pictures / "0.png").read_bytes()
    for taken in (pictures / "0.png", tmp_path / "out/q.csv"):
        cli(*command, taken, status=2)
    assert (pictures / "0.png").read_bytes() == before
    cli(*command, tmp_path / "local/c")
    assert (tmp_path / "local/c").exists()
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["q.csv", "q.csv.json"]
