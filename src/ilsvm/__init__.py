"""Infinite latent support vector machines, for classification and multi-task learning.

Names are imported on first use, because every workflow job pays for its imports.
"""

from importlib.metadata import version

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__version__ = version(__name__)
