"""Tables, figures and reports, computed from a study's result cubes alone."""

from ._build import build_report
from ._places import read_places
from ._reference import build_reference

__all__ = ["build_reference", "build_report", "read_places"]
