"""A study beside the paper: its Tables 1 to 4, its Figure 2 and its claims."""

from ._claims import claim_blocks
from ._figures import paper_plots
from ._published import below_published
from ._tables import paper_tables

__all__ = ["below_published", "claim_blocks", "paper_plots", "paper_tables"]
