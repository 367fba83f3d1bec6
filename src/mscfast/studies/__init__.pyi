from .attributes.result import AttributeStudy as AttributeStudy
from .attributes.simulate import simulate_ratings as simulate_ratings
from .attributes.study import explain_ratings as explain_ratings
from .captions import Captions as Captions
from .captions import count_elements as count_elements
from .validation.result import Validation as Validation
from .validation.sets import Comparison as Comparison
from .validation.study import validate_dataset as validate_dataset
