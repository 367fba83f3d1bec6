from .validation.result import Validation as Validation
from .validation.sets import Comparison as Comparison
from .validation.study import validate_dataset as validate_dataset
