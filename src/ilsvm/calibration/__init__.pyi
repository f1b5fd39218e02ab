from ._sigmoids import TaskCalibratedClassifier as TaskCalibratedClassifier
from ._sigmoids import fit_sigmoids as fit_sigmoids
from ._thresholds import TaskThresholdClassifier as TaskThresholdClassifier
from ._thresholds import choose_task_thresholds as choose_task_thresholds
from ._thresholds import choose_thresholds as choose_thresholds
