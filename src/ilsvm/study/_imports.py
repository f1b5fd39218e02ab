"""Objects named by import path."""

from importlib import import_module
from typing import Any

# Loaded by name, so that only the methods that use them depend on their source.
CHOOSE_THRESHOLDS = "ilsvm.calibration._thresholds.choose_thresholds"
THRESHOLD_CLASSIFIER = "ilsvm.calibration._thresholds.TaskThresholdClassifier"


def import_object(path: str) -> Any:
    module, _, name = path.rpartition(".")
    return getattr(import_module(module), name)
