"""What each column of a table holds, decided once for the models, the rivals and the readers."""

from ._dates import CYCLES, as_dates, clock_days, commonest_zone, cycles_of, date_text, zone_of
from ._encoder import Encoder, UnseenLevelsWarning
from ._kinds import dense_column, nearly_unique, same_number
from ._levels import Matcher, grade_ranks, spelling
from ._table import Table, hashes

__all__ = [
    "CYCLES",
    "Encoder",
    "Matcher",
    "Table",
    "UnseenLevelsWarning",
    "as_dates",
    "clock_days",
    "commonest_zone",
    "cycles_of",
    "date_text",
    "dense_column",
    "grade_ranks",
    "hashes",
    "nearly_unique",
    "same_number",
    "spelling",
    "zone_of",
]
