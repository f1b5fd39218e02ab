"""Tables, figures and reports, computed from a study's result cubes alone."""

from ._build import build_report
from ._pages import build_reference
from ._places import read_places

__all__ = ["build_reference", "build_report", "read_places"]
