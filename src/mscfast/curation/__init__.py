"""From a raw folder to a set: what the pictures show, which are copies, and matched subsets."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
