from . import forest as forest
from . import images as images
from . import ratings as ratings
from . import studies as studies
from . import tables as tables
from . import uglifier as uglifier
from .common.errors import InputError as InputError
from .images.load import load_image as load_image

__version__: str
from . import mixed as mixed
from . import qip as qip
from . import stats as stats
