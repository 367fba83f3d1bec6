import errno
import json
import os
import subprocess
import sys
import tempfile

import numpy as np
import pandas as pd
import pytest

from mscfast import InputError
from mscfast.common.keeping import add_file
from mscfast.common.outputs import check_writable, json_text, whole_file


def test_a_full_disk_is_named_and_leaves_the_previous_file(tmp_path):
    target = tmp_path / "out.csv"
    target.write_text("before")

    def write():
        with whole_file(target) as draft:
            draft.write_text("half")
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with pytest.raises(InputError, match=r"out\.csv: No space left"):
        write()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["before"]


def test_an_input_is_never_overwritten_under_any_name(tmp_path):
    (tmp_path / "votes.csv").write_text("votes")
    (tmp_path / "link.csv").symlink_to("votes.csv")
    with pytest.raises(InputError, match="is an input"):
        check_writable(tmp_path / "link.csv", inputs=[tmp_path / "votes.csv"])


def test_a_folder_that_cannot_be_made_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match=r"Cannot write .*out\.csv"):
        check_writable(tmp_path / "file/out.csv")


def test_json_is_strict():
    value = {"a": np.array([1.5, np.nan]), "b": pd.DataFrame({"x": [np.inf]}), 3: np.int64(4)}
    assert json.loads(json_text(value)) == {"a": [1.5, None], "b": [{"x": None}], "3": 4}


def test_the_draft_of_a_killed_run_is_cleared_and_that_of_a_living_one_is_not(tmp_path):
    killed = (
        "import os, sys; from mscfast.common.outputs import whole_file\n"
        "with whole_file(sys.argv[1]) as draft: draft.write_text('half'); os._exit(9)"
    )
    others = {tmp_path / ".mscfast-notes.txt", tmp_path / f".mscfast-{'0' * 16}-{'0' * 8}-1.csv"}
    with whole_file(tmp_path / "living.csv") as draft:
        for path in (draft, *others):
            path.write_text("wanted")
        subprocess.run([sys.executable, "-c", killed, tmp_path / "out.csv"], check=False)
        assert len(list(tmp_path.iterdir())) == 4
        check_writable(tmp_path / "out.csv")
        assert set(tmp_path.iterdir()) == {draft, *others}


def test_an_unwritable_folder_is_tried_once_and_without_tempfile(tmp_path, monkeypatch):
    tries = []

    def denied(path, *_arguments):
        tries.append(path)
        raise PermissionError(errno.EACCES, "Permission denied")

    monkeypatch.setattr(tempfile, "_mkstemp_inner", None)
    with monkeypatch.context() as folder, pytest.raises(InputError, match="Permission denied"):  # noqa: PT012
        folder.setattr(os, "open", denied)
        check_writable(tmp_path / "out.csv")
    assert len(tries) == 1


@pytest.mark.parametrize("has_links", [True, False])
def test_a_file_that_appears_meanwhile_is_kept(tmp_path, monkeypatch, has_links):
    def no_links(*_paths):
        raise OSError(errno.EPERM, "Operation not permitted")

    if not has_links:
        monkeypatch.setattr(os, "link", no_links)
    add_file(b"ours", tmp_path / "a")
    monkeypatch.setattr(os, "fsync", lambda _file: (tmp_path / "b").write_bytes(b"theirs"))
    with pytest.raises(InputError, match="was kept"):
        add_file(b"ours", tmp_path / "b")
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"a": b"ours", "b": b"theirs"}
