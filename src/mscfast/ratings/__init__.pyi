from .columns import FIT_COLUMNS as FIT_COLUMNS
from .fitting import fit_truncated_gaussian as fit_truncated_gaussian
from .scenes import CATEGORIES as CATEGORIES
from .scenes import scene_of as scene_of
