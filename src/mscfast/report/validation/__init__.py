"""The report of a validation."""

from mscfast.report.validation.document import validation_report, write_validation

__all__ = ["validation_report", "write_validation"]
