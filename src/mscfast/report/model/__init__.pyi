from .document import model_report as model_report
from .document import write_model_report as write_model_report
