"""A DataFrame or an array made into numbers and codes. pandas stops here."""

from ._encoder import Encoder, spelling
from ._table import Table, hashes

__all__ = ["Encoder", "Table", "hashes", "spelling"]
