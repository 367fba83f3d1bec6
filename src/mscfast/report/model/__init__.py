"""The report of a mixed model."""
