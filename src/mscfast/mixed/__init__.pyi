from .comparison import LikelihoodRatio as LikelihoodRatio
from .comparison import likelihood_ratio_test as likelihood_ratio_test
from .forest import MixedForestRegressor as MixedForestRegressor
from .model import MixedModel as MixedModel
from .model import fit_mixed as fit_mixed
