"""The manual names the search `mscfast.forest.bayesian_search` too. It lives in `mscfast.selection`."""

from mscfast.selection.search import Hyperparameters as Settings
from mscfast.selection.search import Search, SearchSpace, bayesian_search

__all__ = ["Search", "SearchSpace", "Settings", "bayesian_search"]
