from .validation.result import Validation as Validation
from .validation.sets import Comparison as Comparison
from .validation.study import validate_dataset as validate_dataset
from .captions import Captions as Captions
from .captions import count_elements as count_elements
