from ._base import LatentSVM as LatentSVM
from ._base import TruncationWarning as TruncationWarning
from ._checks import target_array as target_array
from ._classes import encode_classes as encode_classes
from ._ilsvm import ILSVMClassifier as ILSVMClassifier
from ._kernel_map import RBFMap as RBFMap
from ._mt_classifier import MTILSVMClassifier as MTILSVMClassifier
from ._mt_regressor import MTILSVMRegressor as MTILSVMRegressor
