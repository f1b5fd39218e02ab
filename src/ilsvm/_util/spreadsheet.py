"""Text that stays text when a spreadsheet opens a CSV file."""

import re

# A lone sign or a plain number is no formula.
_FORMULA = re.compile(r"(?![+-]?\d*\.?\d+\Z)[=+\-@\t\r].", re.DOTALL)


def escape_formula(text: str) -> str:
    """The text, after an apostrophe if a spreadsheet would run it."""
    return f"'{text}" if _FORMULA.match(text) else text
