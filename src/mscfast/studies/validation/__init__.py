"""The technical validation of the MSC paper, for any rated picture set."""
