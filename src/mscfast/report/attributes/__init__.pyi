from .sections import CERTAIN_FILES as CERTAIN_FILES
from .sections import attribute_report as attribute_report
from .sections import write_attribute_report as write_attribute_report
