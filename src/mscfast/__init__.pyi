from . import ratings as ratings
from . import studies as studies
from .common.errors import InputError as InputError

__version__: str
from . import qip as qip
