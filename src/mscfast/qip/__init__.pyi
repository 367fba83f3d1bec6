from .parameters import Parameters as Parameters
from .registry import COLUMNS as COLUMNS
from .registry import FAMILIES as FAMILIES
from .registry import select as select
