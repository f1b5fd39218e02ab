"""The paper's tables, figure and claims."""
