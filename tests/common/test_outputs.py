import errno
import json
import os

import numpy as np
import pandas as pd
import pytest

from mscfast import InputError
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
