from ._code import is_current as is_current
from ._cube_file import read_cube as read_cube
from ._errors import StudyError as StudyError
from ._home import WORKFLOW as WORKFLOW
from ._tuning import Tuning as Tuning
from ._tuning import score_outputs as score_outputs
from ._tuning import tune as tune
