from .calibration import choose_thresholds as choose_thresholds
from .estimators import ILSVMClassifier as ILSVMClassifier
from .estimators import KernelILSVMClassifier as KernelILSVMClassifier
from .estimators import KernelILSVMRegressor as KernelILSVMRegressor
from .estimators import MTILSVMClassifier as MTILSVMClassifier
from .estimators import MTILSVMRegressor as MTILSVMRegressor
from .estimators import RBFMap as RBFMap
from .estimators import TaskCalibratedClassifier as TaskCalibratedClassifier
from .estimators import TaskThresholdClassifier as TaskThresholdClassifier
from .estimators import TruncationWarning as TruncationWarning
from .storage import load_model as load_model
from .storage import save_model as save_model

__version__: str
