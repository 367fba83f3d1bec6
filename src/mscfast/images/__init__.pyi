from . import prepare as prepare
from .load import ImageLike as ImageLike
from .load import Picture as Picture
from .load import as_picture as as_picture
from .load import load_image as load_image
from .sources import Found as Found
from .sources import Source as Source
from .sources import find_pictures as find_pictures
