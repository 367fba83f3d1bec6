"""One model of a study's data: trials, the roles of columns, the names of pictures, and joins."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
