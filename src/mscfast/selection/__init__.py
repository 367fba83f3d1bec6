"""Choosing a model's settings, and testing the choice on rows that had no part in it."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
