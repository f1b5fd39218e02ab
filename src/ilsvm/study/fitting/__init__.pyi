from ._data import Data as Data
from ._final import fit_once as fit_once
from ._learner import Learner as Learner
from ._search import search as search
from ._settings import build as build
from ._settings import separate as separate
from ._steps import apply_steps as apply_steps
from ._steps import fit_steps as fit_steps
