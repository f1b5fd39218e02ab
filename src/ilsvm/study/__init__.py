"""Studies: tuning, scoring and result cubes. The Snakemake workflow drives this package."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
