"""A study beside the paper: its Tables 1 to 4, its Figure 2, its claims, and our controls."""

from .._study import Study
from ..render.document import Block, Section
from ._claims import claim_tables
from ._document import numbered, paper_document
from ._figures import paper_plots, published_plot
from ._tables import Selection, control_table, difference_table, measured_table, published_table

__all__ = ["numbered", "paper_document", "paper_sections"]


def paper_sections(study: Study) -> list[Section]:
    """With any tables that the study's config adds."""
    selections = [Selection(study, name) for name in study.tables]
    measured: list[Block] = [measured_table(chosen) for chosen in selections]
    published = [published_table(chosen) for chosen in selections]
    differences = [control_table(study), *map(difference_table, selections)]
    sections = [
        Section("The paper's tables and figures", [*measured, *paper_plots(study)]),
        Section("The paper's claims", claim_tables(study)),
        Section("Published beside measured", [published_plot(study), *published]),
        Section("Differences and controls", differences),
    ]
    return [section for section in sections if section.blocks]
