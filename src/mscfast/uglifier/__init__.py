"""The Uglifier: eight manipulations of a picture, recorded as recipes that replay on any other."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
