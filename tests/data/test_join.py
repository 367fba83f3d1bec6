import pytest
from hypothesis import given
from hypothesis import strategies as st

from mscfast import InputError
from mscfast.data import join_names


@pytest.mark.parametrize(
    ("one", "other", "joined"),
    [
        ("385", "385.jpg", True),
        ("385", "sub/385.jpg", True),
        ("sub/385", "385.JPG", True),
        ("sub\\385.jpg", "set/sub/385.jpg", True),
        ("cafe\u0301.jpg", "café.jpg", True),
        ("v1.2", "v1.2.png", True),
        ("385.0", "385.jpg", True),
        ("a\u00a0b", "a b.jpg", True),
        ("1.0", "1.0.jpg", True),
        ("385.5", "385.jpg", False),
        ("007", "7.jpg", False),
        ("385.png", "385.jpg", False),
        ("a/385.jpg", "b/385.jpg", False),
        ("85.jpg", "385.jpg", False),
    ],
)
def test_names_join_in_either_direction(one, other, joined):
    for left, right in ((one, other), (other, one)):
        join = join_names([left], [right])
        assert (len(join.left), join.only_left, join.only_right) == (
            (1, [], []) if joined else (0, [left], [right])
        )


def test_equal_names_join_whatever_stands_beside_them():
    join = join_names(["1.0", "2.0"], ["2.5", "1.0"])
    assert (join.left.tolist(), join.right.tolist()) == ([0], [1])


@given(st.lists(st.integers(0, 30), unique=True), st.lists(st.integers(0, 30), unique=True))
def test_a_join_is_the_intersection_in_the_left_order(left, right):
    join = join_names(map(str, left), [f"set/{number}.jpg" for number in right])
    shared = [number for number in left if number in right]
    assert [left[row] for row in join.left] == [right[row] for row in join.right] == shared


@pytest.mark.parametrize(
    ("left", "right", "message"),
    [
        (["1", "1"], ["1"], "more than once in the first"),
        (["1"], ["a/1.jpg", "b/1.jpg"], "'1' in the first table could be any of 'a/1.jpg', 'b/1.jpg'"),
        (["1.jpg", "1.png"], ["1"], "'1' in the second table could be any"),
    ],
)
def test_repeated_and_ambiguous_names_are_errors(left, right, message):
    with pytest.raises(InputError, match=message):
        join_names(left, right)
