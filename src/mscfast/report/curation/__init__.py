"""The reports of a screening and of a match."""
