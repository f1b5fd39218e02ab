from .terms.base import Evaluation as Evaluation
from .terms.base import Term as Term
from .terms.check import check_gradient as check_gradient
from .terms.data import TrainingData as TrainingData
from .terms.graph import GraphConstraint as GraphConstraint
