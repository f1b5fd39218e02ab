"""A study beside the paper: its Tables 1 to 4, its Figure 2, its claims, and our controls."""

from .._cubes import Study
from ..render import Block, Section
from ._claims import claim_tables
from ._document import numbered, paper_document
from ._figures import paper_plots, published_plot
from ._tables import control_table, difference_table, measured_table, published_table

__all__ = ["numbered", "paper_document", "paper_sections"]


def paper_sections(study: Study) -> list[Section]:
    """With any tables that the study's config adds."""
    names = list(study.tables)
    measured: list[Block] = [measured_table(study, name) for name in names]
    published = [published_table(study, name) for name in names]
    differences = [control_table(study), *(difference_table(study, name) for name in names)]
    sections = [
        Section("The paper's tables and figures", [*measured, *paper_plots(study)]),
        Section("The paper's claims", claim_tables(study)),
        Section("Published beside measured", [published_plot(study), *published]),
        Section("Differences and controls", differences),
    ]
    return [section for section in sections if section.blocks]
