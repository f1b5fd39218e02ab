from ._thresholds import METRICS as METRICS
from .decisions import choose_thresholds as choose_thresholds
