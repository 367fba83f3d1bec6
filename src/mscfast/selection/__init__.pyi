from .search import Hyperparameters as Hyperparameters
from .search import Search as Search
from .search import SearchSpace as SearchSpace
from .search import bayesian_search as bayesian_search
