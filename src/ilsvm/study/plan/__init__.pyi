from ._jobs import Job as Job
from ._plan import Plan as Plan
from ._slurm import check_slurm as check_slurm
from ._upkeep import cache_usage as cache_usage
from ._upkeep import mark_outdated as mark_outdated
from ._upkeep import repair as repair
from ._upkeep import take_lock as take_lock
from ._views import layout as layout
