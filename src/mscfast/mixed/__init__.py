"""Linear mixed models with crossed and nested random intercepts, and a forest that has them too."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
