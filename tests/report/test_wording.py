import re
from pkgutil import resolve_name

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mscfast.common.display import Omission
from mscfast.report import wording
from mscfast.report.views import VIEWS

NAN = float("nan")


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (wording.number(-1234.567), "−1,234.57"),
        (wording.number(-0.001), "0.00"),
        (wording.number(NAN), ""),
        (wording.significant(999.7), "1,000"),
        (wording.significant(-0.012345), "−0.0123"),
        (wording.percent(0.126), "13%"),
        (wording.p_value(0.0004), "p\xa0<\xa00.001"),
        (wording.p_value(0.0134), "p\xa0=\xa00.013"),
        (wording.with_interval(0.38, -0.1, 0.45, 0.9), "0.38 (90% CI −0.10 to 0.45)"),
        (wording.with_interval(0.38, NAN, NAN), "0.38"),
        (wording.counted(1, "rater"), "1 rater"),
        (wording.counted(1204, "property", "properties"), "1,204 properties"),
        (wording.in_words([]), ""),
        (wording.in_words("abc", "or"), "a, b or c"),
        (wording.in_words("abcde", most=2), "a, b and 3 more"),
        (wording.wrapped("stimulus_category:imaginativeness", 12), "stimulus_\ncategory:\nimaginativeness"),
        (wording.fitted("one two three four five", 7), "one two\n…five"),
    ],
)
def test_wording(written, expected):
    assert written == expected


@settings(derandomize=True, deadline=None)
@given(st.text("abcé森 _-/.(", max_size=60), st.integers(1, 30))
def test_wrapping_keeps_every_word_whole(text, width):
    wrapped = wording.wrapped(text, width)
    assert re.split(r"[\W_]+", f" {wrapped} ") == re.split(r"[\W_]+", f" {text} ")
    assert "".join(wrapped.split()) == "".join(text.split())


def test_an_omission_is_worded_from_its_numbers():
    record = Omission("rms_contrast", "gaps", {"count": 1200, "names": ["a", "b"]})
    reasons = {"gaps": "{subject} lacks {count} values: {names}."}
    assert wording.omissions([record], reasons) == ["RMS contrast lacks 1,200 values: a and b."]


def test_every_view_exists():
    for views in VIEWS.values():
        assert all(callable(resolve_name(f"mscfast.report.{name}")) for name in views.values())
