"""Regularized Bayesian inference on arrays.

The names that this package lists are public, and let you add terms to a model's objective. Its
modules are internal.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
