import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from skopt.space import Integer

from mscfast import InputError
from mscfast.selection import bayesian_search

SPACE = {"split": (2, 128), "leaf": (1, 128), "features": (1, 17)}


def bowl(chosen):
    return np.log(chosen["leaf"] / 9) ** 2 + 2 * np.log(chosen["features"] / 5) ** 2


def test_guided_steps_beat_as_many_random_ones():
    guided = [bayesian_search(bowl, SPACE, n_settings=28, n_random=12, rng=seed) for seed in range(2)]
    random = [bayesian_search(bowl, SPACE, n_settings=28, n_random=28, rng=seed) for seed in range(9)]
    assert np.mean([one.losses.min() for one in guided]) < np.mean([one.losses.min() for one in random]) / 4
    assert all(bowl(one.best) == one.losses.min() for one in guided)


@settings(max_examples=8)
@given(st.integers(0, 2**32), st.integers(1, 12))
def test_settings_lie_in_the_space_and_repeat_with_the_seed(seed, count):
    space = {
        "rate": (0.01, 1.0, "log-uniform"),
        "size": [3, 40],
        "kind": ["a", None, (1, 2)],
        "n": Integer(1, 5),
    }

    def search():
        return bayesian_search(
            lambda s: s["rate"], space, n_settings=count, n_random=-(-count // 2), rng=seed
        )

    tried = search().tried
    assert len(tried) == count
    assert tried == search().tried
    for one in tried:
        assert 0.01 <= one["rate"] <= 1
        assert one["size"] in space["size"]
        assert one["kind"] in space["kind"]
        assert one["n"] in range(1, 6)


def test_equal_settings_are_scored_once_and_a_small_space_runs_out():
    seen = []

    def loss(chosen):
        seen.append(chosen["n"])
        return 1.0

    bayesian_search(
        loss, {"n": (0, 19)}, n_settings=30, n_random=2, canonical=lambda s: {"n": s["n"] // 5}, rng=0
    )
    assert sorted(seen) == [0, 1, 2, 3]


@pytest.mark.parametrize(
    ("loss", "space", "message"),
    [(bowl, {}, "must map"), (bowl, {"leaf": (9, 1)}, "cannot be read"), (lambda _: np.nan, SPACE, "is nan")],
)
def test_refusals(loss, space, message):
    with pytest.raises(InputError, match=message):
        bayesian_search(loss, space)


def test_estimates_choose_the_finalists_and_the_real_loss_chooses_among_them():
    scored, noise = [], np.random.default_rng(0)

    def loss(chosen):
        scored.append(chosen)
        return bowl(chosen)

    found = bayesian_search(
        loss, SPACE, n_settings=48, n_random=40, estimate=lambda s: bowl(s) - 9 + noise.normal(0, 0.1), rng=0
    )
    assert len(scored) == 5
    assert found.best == min(scored, key=bowl) == min(found.tried, key=bowl)
    assert found.least_loss == bowl(found.best)
    assert found.to_frame()[["guided", "scored"]].sum().tolist() == [8, 5]


def test_equal_ranges_of_whole_and_real_numbers_stay_apart():
    for span, kind in (((1, 9), int), ((1.0, 9.0), float)):
        found = bayesian_search(lambda s: s["x"], {"x": span}, n_settings=3, n_random=2, rng=0)
        assert {type(one["x"]) for one in found.tried} == {kind}
