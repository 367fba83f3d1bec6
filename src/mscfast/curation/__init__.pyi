from .matching import Match as Match
from .matching import match_subsets as match_subsets
from .networks import fetch_model as fetch_model
from .options import MatchOptions as MatchOptions
from .options import ScreenOptions as ScreenOptions
from .screening import Screening as Screening
from .screening import screen_pictures as screen_pictures
