"""`mscfast.forest.bayesian_search` is a second public name of the search in `mscfast.selection`."""

from mscfast.selection.search import bayesian_search

__all__ = ["bayesian_search"]
