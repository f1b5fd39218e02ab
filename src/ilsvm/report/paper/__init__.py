"""A study beside the paper: its Tables 1 to 4, its Figure 2, its claims, and our controls."""

from ._claims import claim_blocks
from ._controls import control_blocks, few_feature_blocks
from ._figures import paper_plots
from ._published import below_published
from ._side_by_side import side_by_side
from ._tables import paper_tables

__all__ = [
    "below_published",
    "claim_blocks",
    "control_blocks",
    "few_feature_blocks",
    "paper_plots",
    "paper_tables",
    "side_by_side",
]
