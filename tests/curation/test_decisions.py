import pandas as pd
import pytest

from mscfast.common.errors import InputError
from mscfast.images import Source
from mscfast.images.decisions import select_kept

SOURCES = [Source(name, name) for name in ("a/1.jpg", "a/2.jpg", "b/2.jpg", "=3.png")]


def table(*rows):
    return pd.DataFrame(rows, columns=["image", "decision"])


def test_only_a_decision_drops_and_unreviewed_flags_are_named(tmp_path):
    (tmp_path / "pictures.csv").write_text("image,flagged\na/1.jpg,True\na/2.jpg,True\nb/2.jpg,False\n")
    (tmp_path / "decisions.csv").write_text("image,decision\na/1.jpg,keep\na/2.jpg,\n'=3.png,Drop\n")
    assert select_kept(SOURCES, tmp_path) == (SOURCES[:3], SOURCES[3:], ["a/2.jpg"])


def test_a_table_typed_by_hand_may_leave_out_folder_and_suffix():
    assert select_kept(SOURCES, table(("1", "drop"), ("gone.jpg", "keep"))).dropped == SOURCES[:1]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([("a/1.jpg", "maybe")], "row 1.*not 'maybe'"),
        ([("", "drop")], "has no picture"),
        ([("a/1.jpg", "keep"), ("a/1.jpg", "drop")], "both kept and dropped"),
        ([("2.jpg", "drop")], "could be any of"),
        ([("9.jpg", "drop")], "not among those given: 9.jpg"),
        ([(source.name, "drop") for source in SOURCES], "every picture"),
    ],
)
def test_decisions_that_cannot_be_followed_are_refused(rows, message):
    with pytest.raises(InputError, match=message):
        select_kept(SOURCES, table(*rows))


def test_a_folder_that_was_never_reviewed_is_refused(tmp_path):
    with pytest.raises(InputError, match="mscfast review"):
        select_kept(SOURCES, tmp_path)


def test_decisions_are_needed_only_if_something_was_flagged(tmp_path):
    (tmp_path / "pictures.csv").write_text("image,flagged\na/1.jpg,False\n")
    assert select_kept(SOURCES, tmp_path) == (SOURCES, [], [])
    (tmp_path / "pictures.csv").write_text("image,flagged\na/1.jpg,True\n")
    with pytest.raises(InputError, match="mscfast review"):
        select_kept(SOURCES, tmp_path)
