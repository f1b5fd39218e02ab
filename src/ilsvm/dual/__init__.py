"""The three SVM duals, each solved to a duality gap that is computed here."""

from .api import DualGapWarning, solve_binary, solve_multiclass, solve_regression
from .types import DualSolution

__all__ = [
    "DualGapWarning",
    "DualSolution",
    "solve_binary",
    "solve_multiclass",
    "solve_regression",
]
