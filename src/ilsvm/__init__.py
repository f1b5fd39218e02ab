"""Infinite latent support vector machines, for classification and multi-task learning.

Names are imported on first use, because every workflow job pays for its imports.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__version__ = "0.1.0"
