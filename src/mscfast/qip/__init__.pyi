from .parameters import Parameters as Parameters
from .registry import COLUMNS as COLUMNS
from .registry import FAMILIES as FAMILIES
from .registry import select as select
from .batch import measure_many as measure_many
from .table import read_qips as read_qips
