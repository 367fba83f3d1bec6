from .collected import is_study as is_study
from .collected import read_study as read_study
from .join import Join as Join
from .join import join_names as join_names
from .names import PictureName as PictureName
from .names import parse_name as parse_name
from .names import scene_of as scene_of
