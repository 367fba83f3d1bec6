"""How far raters agree, and how much of their taste is private."""
