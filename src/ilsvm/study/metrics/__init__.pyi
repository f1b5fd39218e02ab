from ._entries import Entries as Entries
from ._measure import measure as measure
from ._measure import measure_resamples as measure_resamples
from ._measure import measure_tasks as measure_tasks
from ._resampling import resamples as resamples
from ._resampling import sampling_units as sampling_units
