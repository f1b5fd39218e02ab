from ._entries import Entries as Entries
from ._measure import measure as measure
from ._measure import measure_tasks as measure_tasks
