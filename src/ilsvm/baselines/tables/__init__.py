"""Rivals that take a table as it is, with its categories and gaps."""
