"""What the data say of the SVMs' prior, before any latent feature is fitted."""

from .rare import RARE, held_out_factors
from .ridge import evidence_cost
from .tasks import TaskEvidence, TaskVariances

__all__ = [
    "RARE",
    "TaskEvidence",
    "TaskVariances",
    "evidence_cost",
    "held_out_factors",
]
