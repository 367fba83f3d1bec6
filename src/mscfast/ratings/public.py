"""The names of `mscfast.data` that users of this package need."""

from mscfast.data.layout import FIT_COLUMNS, Layout
from mscfast.data.names import CATEGORIES, scene_of
from mscfast.data.trials import Trials

__all__ = ["CATEGORIES", "FIT_COLUMNS", "Layout", "Trials", "scene_of"]
