"""Everything between a method's definition and its outputs. Cached fits depend on this folder."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
