"""The report of the attribute study."""

from mscfast.report.attributes.sections import attribute_report, write_attribute_report

__all__ = ["attribute_report", "write_attribute_report"]
