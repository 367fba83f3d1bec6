from .coded import CodedTable as CodedTable
from .dependence import PartialDependence as PartialDependence
from .dependence import partial_dependence as partial_dependence
from .estimator import RandomForestRegressor as RandomForestRegressor
from .importance import PermutationImportance as PermutationImportance
from .importance import permutation_importance as permutation_importance
from .tuning import bayesian_search as bayesian_search
