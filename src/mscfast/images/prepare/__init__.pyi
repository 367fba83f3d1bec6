from .batch import Prepared as Prepared
from .batch import prepare_pictures as prepare_pictures
from .borders import trim_borders as trim_borders
from .geometry import center_crop as center_crop
from .geometry import pad_to_square as pad_to_square
from .geometry import resize as resize
from .hue import rotate_hue as rotate_hue
from .options import PrepareOptions as PrepareOptions
