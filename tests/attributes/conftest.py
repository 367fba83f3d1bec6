from functools import partial

import pytest

from mscfast.studies import explain_ratings, simulate_ratings

ROLES = {"response": "creativity", "rater": "rater", "item": "item", "factor": "style"}
TINY = {"outer_splits": 2, "settings": 3, "inner_splits": 2, "shuffles": 4, "fit_shuffles": 2, "trees": 25}


@pytest.fixture
def small():
    return simulate_ratings(n_raters=20, n_items=18, n_attributes=4)


@pytest.fixture
def explain():
    """Run a study of a simulated table with tiny loops."""
    return partial(explain_ratings, **ROLES, **TINY)


@pytest.fixture(scope="session")
def planted():
    """A study of the full-sized simulated table."""
    sizes = {"outer_splits": 5, "settings": 5, "inner_splits": 2, "fit_shuffles": 8, "trees": 30}
    groups = {"colour": ["colour_world", "colour_variety"], "planted": ["complexity", "valence"]}
    return explain_ratings(simulate_ratings(), **ROLES, **sizes, groups=groups)
