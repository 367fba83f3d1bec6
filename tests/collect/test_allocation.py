import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, stats

from mscfast.collect.allocation import FEW_RATERS
from mscfast.data.collected import read_study
from tests.collect.simulated import bench, simulated_study, stimuli


def plan_of(study, code, kind):
    query = "SELECT picture FROM trials JOIN raters ON rater = id WHERE code = ? AND kind = ? ORDER BY 1"
    return study.column(query, code, kind)


class Person:
    """What a test knows of a rater, apart from the study's own counts."""

    def __init__(self, study, token, state):
        self.token, self.code, self.length = token, state["code"], state["length"]
        rows = "SELECT kind, picture FROM trials JOIN raters ON rater = id WHERE code = ?"
        self.plan = [
            tuple(row) for row in study.database.execute(f"{rows} ORDER BY trials.position", [self.code])
        ]
        self.position, self.seen, self.holding, self.removed = 0, study.now, True, False

    def pictures(self, stop):
        return [] if self.removed else [picture for kind, picture in self.plan[:stop] if kind == "rating"]


def loads(people):
    return Counter(p for one in people for p in one.pictures(one.length if one.holding else one.position))


def check_newcomer(person, before, pictures, settings):
    rated = person.pictures(None)
    scenes = {pictures[picture].scene for picture in rated}
    assert len(rated) == len(scenes) == min(settings["per_rater"], len({one.scene for one in pictures}))
    seen = {picture for _, picture in person.plan if picture is not None}
    assert len({pictures[picture].scene for picture in seen}) == len(seen)
    for picture, one in enumerate(pictures):  # none was passed over for one that is rated more
        rivals = [other for other in rated if one.scene not in scenes or pictures[other].scene == one.scene]
        assert before[picture] >= max(before[other] for other in rivals)


@given(
    versions=st.lists(st.integers(1, 3), min_size=1, max_size=12),
    settings=st.fixed_dictionaries(
        {
            "per_rater": st.integers(1, 6),
            "training": st.integers(0, 3),
            "repeats": st.integers(0, 1),
            "attention_checks": st.integers(0, 1),
            "ratings_per_picture": st.integers(1, 4),
        }
    ),
    seed=st.integers(0, 2**32),
)
def test_any_history_keeps_the_rules_and_the_tally(versions, settings, seed):
    pictures, people = stimuli(versions), []
    with tempfile.TemporaryDirectory() as folder, bench(Path(folder), pictures, seed, **settings) as study:
        for action in study.random.choices(
            ["join", "answer", "wait", "remove", "delete"], [4, 20, 1, 1, 0.5], k=150
        ):
            person = study.random.choice(people) if people else None
            if action == "join" or not person:
                for one in people:
                    one.holding &= one.seen >= study.now - 900
                before, (token, state) = loads(people), study.join()
                if state["status"] == "rating":
                    people.append(Person(study, token, state))
                    check_newcomer(people[-1], before, pictures, settings)
                else:
                    assert min(before[n] for n in range(len(pictures))) >= settings["ratings_per_picture"]
            elif action == "answer" and person.position < person.length:
                for _ in range(2):
                    assert study.answer(person.token, person.position, 3)[0] == 200
                person.position, person.seen, person.holding = person.position + 1, study.now, True
            elif action == "wait":
                study.now += 600
            elif action == "remove":
                person.removed = not person.removed
                study.raters.set_removed(person.removed, code=person.code)
            elif action == "delete":
                study.raters.delete(person.code)
                people.remove(person)
            rated = Counter(picture for one in people for picture in one.pictures(one.position))
            assert study.column("SELECT rated FROM tally ORDER BY picture") == [
                rated[n] for n in range(len(pictures))
            ]
            assert Counter(dict(study.database.execute("SELECT picture, load FROM tally"))) == loads(people)
            assert study.column("SELECT total(load) FROM networks") == [loads(people).total()]
            is_full = min(rated[n] for n in range(len(pictures))) >= settings["ratings_per_picture"]
            assert study.raters.allocation.is_full(0) == is_full


def test_raters_who_drop_out_fill_a_connected_study_that_recovers_the_scores(tmp_path):
    planted = pd.Series(simulated_study(tmp_path, (2,) * 200, at_once=20, ratings_per_picture=20, training=2))
    table = read_study(tmp_path)
    assert 0.2 < 1 - table.groupby("rater")["finished"].first().mean() < 0.4
    by_picture = table.groupby("image")["rating"]
    assert len(by_picture) == 400
    assert by_picture.size().between(20, 22).all()
    assert not table.duplicated(["rater", "scene"]).any()
    assert by_picture.mean().corr(planted) > 0.96
    rater, picture = (pd.factorize(table[column])[0] for column in ("rater", "image"))
    saw = sparse.coo_array((np.ones(len(table)), (rater, picture))).tocsr()
    assert sparse.csgraph.connected_components(saw.T @ saw)[0] == 1


def test_every_picture_is_as_likely_at_every_place(tmp_path):
    with bench(tmp_path, stimuli([1] * 6), per_rater=3, training=0, ratings_per_picture=1000) as study:
        for _ in range(1200):
            study.join()
        counts = study.column("SELECT count(*) FROM trials GROUP BY position, picture")
        together = study.column(
            "SELECT count(*) FROM trials a JOIN trials b USING (rater) WHERE a.picture < b.picture"
            " GROUP BY a.picture, b.picture"
        )
    assert (len(counts), len(together)) == (18, 15)
    assert min(stats.chisquare(counts).pvalue, stats.chisquare(together).pvalue) > 0.001


def test_training_is_half_beautiful_and_half_ugly_where_the_set_says_so(tmp_path):
    pictures = stimuli([3] * 30)
    with bench(tmp_path, pictures) as study:
        training = plan_of(study, study.join()[1]["code"], "training")
    assert Counter(pictures[n].category for n in training) == {"beautified": 5, "uglified": 5}


def test_named_training_pictures_are_shown_and_never_rated(tmp_path):
    settings = {"training": 2, "training_pictures": ("0.jpg", "1.jpg"), "ratings_per_picture": 1}
    with bench(tmp_path, stimuli([1] * 5), **settings) as study:
        code = study.finish()["code"]
        assert (plan_of(study, code, "training"), plan_of(study, code, "rating")) == ([0, 1], [2, 3, 4])
        assert study.join()[1] == {"status": "full"}


@pytest.mark.parametrize("repeats", [1, 3])
def test_a_repeat_never_follows_its_first_showing(tmp_path, repeats):
    with bench(tmp_path, stimuli([1] * 3), training=0, repeats=repeats) as study:
        for _ in range(20):
            plan = study.raters.allocation.plan()
            assert [trial.kind for trial in plan] == ["rating"] * 3 + ["repeat"] * repeats
            assert plan[2].picture != plan[3].picture


def test_abandoned_pictures_go_to_the_next_rater_and_the_first_can_still_finish(tmp_path):
    with bench(tmp_path, stimuli([1] * 4), training=0, per_rater=2, ratings_per_picture=1) as study:
        token, first = study.join(1)
        study.answer(token, 0, 3)
        study.finish(2)
        assert study.join(3)[1] == {"status": "busy"}
        study.now += 901
        [abandoned] = study.column("SELECT picture FROM tally WHERE NOT rated")
        assert abandoned in plan_of(study, study.finish(3)["code"], "rating")
        assert study.join(4)[1] == {"status": "full"}
        assert study.answer(token, 1, 3)[1]["status"] == "finished"
        study.raters.set_removed(True, code=first["code"])
        assert study.join(4)[1]["status"] == "rating"


@pytest.fixture
def small(tmp_path):
    """A study with places for 10 raters."""
    with bench(tmp_path, stimuli([1] * 4), training=0, ratings_per_picture=10) as study:
        yield study


def test_one_address_cannot_use_up_the_study(small):
    assert [small.finish(1)["status"] for _ in range(11)] == ["finished"] * 10 + ["full"]
    assert [small.finish(network)["status"] for network in range(2, 13)] == ["finished"] * 10 + ["full"]
    small.raters.set_removed(True, network=1)
    assert small.column("SELECT rated FROM tally") == [10] * 4


def test_a_study_that_one_class_filled_stays_closed_after_a_restart(small):
    for _ in range(10):
        small.finish(1)
    small.__post_init__()
    assert small.join(small.raters.allocation.first_new_network)[1] == {"status": "full"}


def test_one_address_cannot_hold_the_pictures_that_are_left(small):
    for network in range(2, 8):
        small.finish(network)
    for _ in range(FEW_RATERS + 1):
        small.answer(small.join(1)[0], 0, 3)
    assert small.join(1)[1] == {"status": "busy"}
    assert small.finish(8)["status"] == "finished"


def test_visitors_who_never_answer_do_not_keep_out_their_own_address(small):
    for _ in range(30):
        small.join()
    assert [small.finish()["status"] for _ in range(11)] == ["finished"] * 10 + ["full"]
